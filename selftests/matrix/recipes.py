# SPDX-License-Identifier: GPL-2.0-only
"""How each program of the matrix is built.

A recipe leaves "program", and "oracle" too if llvm-symbolizer is to read another file than that.
"""
import collections

Variant = collections.namedtuple("Variant", "group name recipe command is_usual")
VARIANTS = []
USUAL = {
    "clang++ lld",
    "clang++ dwp 5",
    "g++ split 5",
    "g++ zstd",
    "g++ dwz",
    "musl static",
    "gcc no tables",
    "go stripped",
    "libc",
}
CXX = {"g++": "g++", "clang++": "clang++-19"}
LLD = "-B/usr/lib/llvm-19/bin -fuse-ld=lld"
APART = "cp program oracle; objcopy --only-keep-debug {0} program program.debug; strip program; "
BY_ID = """id=$(readelf -n {0} | awk '/Build ID/ {{ print $3; exit }}')
mkdir -p debug/.build-id/${{id:0:2}}; mv {0} debug/.build-id/${{id:0:2}}/${{id:2}}.debug; """
LINKED = APART + "objcopy --add-gnu-debuglink=program.debug program"
SYSTEMS = """ln -s {0} program
id=$(readelf -n program | awk '/Build ID/ {{ print $3; exit }}')
ln -s /usr/lib/debug/.build-id/${{id:0:2}}/${{id:2}}.debug oracle; test -e oracle"""


def add(group, name, recipe, command=("./program",)):
    VARIANTS.append(Variant(group, name, recipe, command, name in USUAL))


def cxx(compiler, flags):
    return (
        f"{CXX[compiler]} -std=c++20 -O2 -g {flags} -c $FROM/sample.cc; "
        f"{CXX[compiler]} -O2 -g {flags} sample.o -o program; "
    )


def c(compiler, flags):
    return f"{compiler} -O2 -g {flags} $FROM/sample.c -o program; "


def add_cxx(compiler):
    dropping = "-ffunction-sections -Wl,--gc-sections"
    add("Linkers", f"{compiler} bfd", cxx(compiler, f"{dropping} -fuse-ld=bfd"))
    add("Linkers", f"{compiler} gold", cxx(compiler, f"{dropping} -fuse-ld=gold"))
    add("Linkers", f"{compiler} lld", cxx(compiler, f"{dropping} {LLD}"))
    add("Linkers", f"{compiler} mold", cxx(compiler, f"{dropping} -fuse-ld=mold"))
    for level in ("O0", "Os", "O3"):
        add("Optimisation and LTO", f"{compiler} {level}", cxx(compiler, f"-{level}"))
    add(
        "Optimisation and LTO",
        f"{compiler} lto",
        cxx(compiler, "-flto " + LLD * (compiler != "g++")),
    )
    add("Forms of DWARF", f"{compiler} dwarf 4", cxx(compiler, "-gdwarf-4"))
    add("Forms of DWARF", f"{compiler} dwarf 64", cxx(compiler, "-gdwarf64"))
    add("Forms of DWARF", f"{compiler} type units", cxx(compiler, "-fdebug-types-section"))
    for version in (4, 5):
        split = (
            cxx(compiler, f"-gdwarf-{version}")
            + "mv program oracle; "
            + cxx(compiler, f"-gsplit-dwarf -gdwarf-{version}")
        )
        add("Split DWARF", f"{compiler} split {version}", split)
        if (compiler, version) != ("g++", 5):
            packer = "dwp" if compiler == "g++" else "llvm-dwp-19"
            add(
                "Split DWARF",
                f"{compiler} dwp {version}",
                f"{split} {packer} -e program -o program.dwp; rm *.dwo",
            )
    for kind in ("zlib", "zlib-gnu", "zstd"):
        add(
            "Compressed",
            f"{compiler} {kind}",
            cxx(compiler, "")
            + f"cp program oracle; objcopy --compress-debug-sections={kind} program",
        )
    add("Separate", f"{compiler} debuglink", cxx(compiler, "") + LINKED.format(""))
    add(
        "Separate",
        f"{compiler} build id",
        cxx(compiler, "")
        + APART.format("--compress-debug-sections=zstd")
        + BY_ID.format("program.debug"),
    )
    add("Static, PIE and musl", f"{compiler} static", cxx(compiler, "-static"))


for each in CXX:
    add_cxx(each)
add("Optimisation and LTO", "clang++ thin lto", cxx("clang++", f"-flto=thin {LLD}"))
add("Optimisation and LTO", "clang++ split functions", cxx("clang++", "-fbasic-block-sections=all"))
add("Split DWARF", "clang++ single", cxx("clang++", "-gsplit-dwarf=single"))
add(
    "Separate",
    "g++ dwz",
    cxx("g++", "")
    + "cp program oracle; cp program twin; dwz -m common -M /nowhere program twin; "
    + BY_ID.format("common"),
)
add(
    "Separate",
    "g++ dwz 5",
    cxx("g++", "") + "cp program oracle; cp program twin; dwz -5 -m common -r program twin",
)
add("Static, PIE and musl", "gcc no-pie", c("gcc", "-no-pie -fno-pie"))
add("Static, PIE and musl", "gcc static-pie", c("gcc", "-static-pie"))
add(
    "Static, PIE and musl",
    "gcc large pages",
    c("gcc", "-Wl,-z,max-page-size=0x200000,-z,noseparate-code"),
)
add("Static, PIE and musl", "gcc cet", c("gcc", "-fcf-protection -Wl,-z,ibtplt,-z,now"))
add("Static, PIE and musl", "musl static", c("musl-gcc", "-static"))
add(
    "Forms of DWARF",
    "gcc no tables",
    c("gcc", "-fno-asynchronous-unwind-tables") + LINKED.format(""),
)
add("Rust, D and Ada", "rust", "rustc -O -g $FROM/sample.rs -o program")
add(
    "Rust, D and Ada",
    "rust v0",
    "rustc -O -g -C symbol-mangling-version=v0 -C lto $FROM/sample.rs -o program",
)
add("Rust, D and Ada", "d", "gdc -O2 -g $FROM/sample.d -o program")
add("Rust, D and Ada", "ada", "gnatmake -q -O2 -g $FROM/sample.adb -o program")
# Go moves its stacks and changes between them, which neither libunwind nor the stepper follows.
GO = "GOCACHE=$PWD/../go-cache GO111MODULE=off go build -o {} $FROM/sample.go; "
add("Go", "go", GO.format("program"), None)
add("Go", "go stripped", GO.format("oracle") + "strip -o program oracle", None)
add("Debian's own", "libc", SYSTEMS.format("/lib/x86_64-linux-gnu/libc.so.6"), ("ls", "-l", "/"))
add("Debian's own", "libm", SYSTEMS.format("/lib/x86_64-linux-gnu/libm.so.6"), None)
add("Debian's own", "python", SYSTEMS.format("/usr/bin/python3"), ("./program", "-S", "-c", "pass"))
