# SPDX-License-Identifier: GPL-2.0-only
# Our report and $perf's of the same samples, function by function, with the differences by kind.

def is_unnamed: .symbol | startswith("0x") or contains("+0x") or test("^[0-9a-f]{16}$");
# perf counts stubs against relocations, or takes them for a part of _init, or names them by their section.
def is_stub: .symbol | endswith("@plt") or . == "_init" or startswith(".plt");
# We name these only in the boot that ran them.
def is_in_module: .object | test("^\\[(kernel|vdso|unknown)") == false and startswith("[");
# perf takes the host's for the guest's if it has kept no copy, and each function there has two names.
def is_in_vdso: .object == "[vdso]";
def place: if .object | startswith("[") and . != "[vdso]" then "[kernel]" else .object end;
def by(key): map({ key: key, value: .samples }) | group_by(.key) | map({ key: .[0].key, value: (map(.value) | add) }) | from_entries;
def differences($a; $b): [$a + $b | keys[] | select(($a[.] // 0) != ($b[.] // 0)) | "\(.) \($a[.] // 0)/\($b[.] // 0)"];
def name: .symbol | split(" | ")[0] | split("@G")[0] | rtrimstr("@");
def identity: $addresses[0]["\(place) \(name)"] // name;
def functions: map(select((is_unnamed or is_stub or is_in_module or is_in_vdso) | not));

[.rows, $perf[0] | map(select(.samples > 0))] as [$ours, $theirs]
| [$ours, $theirs | functions | by(name)] as [$our_names, $their_names]
| {
	samples: ($ours | map(.samples) | add),
	perfs_samples: ($theirs | map(.samples) | add),
	equal: ([$our_names | to_entries[] | select(.value == $their_names[.key])] | length),
	under_an_alias: ([$our_names | keys[] | select($their_names[.] == null)] | length),
	in_stubs: [$ours, $theirs | map(select(is_stub).samples) | add // 0],
	in_modules: ($theirs | map(select(is_in_module).samples) | add // 0),
	unnamed: [$ours, $theirs | map(select(is_unnamed).samples) | add // 0],
	unexplained: (differences($ours | functions | by(identity); $theirs | functions | by(identity)) +
		differences($ours | by(place); $theirs | by(place)))
}
