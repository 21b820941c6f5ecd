# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Downloads and unpacks packages of any architecture from the host's apt
# sources. All state is in the cache: it needs no root and installs nothing.

# What apt_use_suites changes.
APT_STATE=$CACHE/apt
APT_OPTIONS=()

# apt_use_suites deb|deb-src WHAT_TO_DO_WITHOUT_DEBIAN SUITE...: from now on, packages come from these suites of
# Debian's, whatever the host's own release is. The mirror is the host's.
apt_use_suites() {
	local keys=/usr/share/keyrings/debian-archive-keyring.gpg mirror suite

	apt_refresh "$HOST_ARCH" "$2"
	# shellcheck disable=SC2016
	mirror=$(apt_private "$HOST_ARCH" get indextargets --format '$(REPO_URI)' 'Label: Debian')
	[ -n "$mirror" ] || die "this host's apt sources name no Debian mirror: $2"
	APT_STATE=$CACHE/apt/$1-${*: -1}
	mkdir -p "$APT_STATE"
	for suite in "${@:3}"; do
		echo "$1 [signed-by=$keys] ${mirror%%$'\n'*} $suite main"
	done >"$APT_STATE/sources.list"
	APT_OPTIONS=(-o "Dir::Etc::SourceList=$APT_STATE/sources.list" -o Dir::Etc::SourceParts=-)
}

apt_use_backports() {
	apt_use_suites deb "$1" stable stable-backports
	APT_OPTIONS+=(-o APT::Default-Release=stable-backports)
}

# apt_unpack_sources PACKAGE...: what their authors released, each into a folder of the package's name.
apt_unpack_sources() {
	local package

	apt_use_suites deb-src "the sources of $* are needed" stable
	apt_refresh "$HOST_ARCH" ""
	quietly apt_private "$HOST_ARCH" get source --download-only --only-source "$@"
	for package; do
		mkdir "$package"
		tar -xf "$package"_*.orig.tar.?z --strip-components=1 -C "$package"
	done
}

# apt_private ARCH get|cache ARG...
apt_private() {
	local arch state tool=apt-$2

	arch=$(debian_arch "$1")
	state=$APT_STATE/$arch
	shift 2
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	touch "$state/status"
	flock "$state.lock" "$tool" -q -o "APT::Architecture=$arch" \
		-o "APT::Architectures=$arch" \
		-o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" \
		-o "Dir::State::status=$state/status" -o Acquire::Retries=3 \
		-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1 "${APT_OPTIONS[@]}" "$@"
}

# apt_refresh ARCH WHAT_TO_DO_WITHOUT_APT
apt_refresh() {
	command -v apt-get >/dev/null || die "this host has no apt: $2"
	# One unreachable source must not hide the others.
	apt_private "$1" get update >/dev/null 2>&1 ||
		say "some apt sources could not be read"
}

# apt_first ARCH PACKAGE...: prints the first that exists.
apt_first() {
	local arch=$1 name

	shift
	for name; do
		if apt_private "$arch" cache show "$name" 2>/dev/null |
			grep -xF "Package: $name"  >/dev/null; then
			echo "$name"
			return
		fi
	done
	return 1
}

# apt_closure ARCH PATTERN PACKAGE: it and what it needs, as far as names match.
apt_closure() {
	local name

	echo "$3"
	for name in $(apt_private "$1" cache depends "$3" |
		awk '$1 ~ /Depends:$/ { if (!choice) print $2; choice = /\|/ }' |
		grep -E "$2"); do
		apt_closure "$1" "$2" "$name"
	done
}

# apt_everything ARCH PACKAGE...: they and all that they need.
apt_everything() {
	apt_private "$1" get -s --no-install-recommends install "${@:2}" |
		awk '$1 == "Inst" { print $2 }'
}

# apt_unpack ARCH DIR PACKAGE...
apt_unpack() {
	local arch=$1 dir=$2 debs deb

	shift 2
	mkdir -p "$dir"
	debs=$(mktemp -d "$PWD/debs.XXXXXX")
	(cd "$debs" && quietly apt_private "$arch" get download "$@")
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x --keep-directory-symlink -C "$dir"
	done
	rm -r "$debs"
}

# Has the programs among these files run on the libraries that were unpacked with them.
bind_to_own_libraries() {
	local libraries file

	libraries=$PWD/root/usr/lib/$(gnu_arch "$HOST_ARCH")-linux-gnu
	find "$@" -type f -executable | while read -r file; do
		patchelf --print-interpreter "$file" >/dev/null 2>&1 || continue
		# One change at a time: patchelf 0.14 corrupts a program when it makes both.
		patchelf --force-rpath --set-rpath "$libraries" "$file"
		patchelf --set-interpreter "$libraries"/ld-linux-*.so.? "$file"
	done
}

# unpack_linux_source TAR_ARG...: unpacks Linux 6.12, or the distribution's
# default version, into the current folder.
unpack_linux_source() {
	local package

	apt_refresh "$HOST_ARCH" "set KSRC to a Linux source tree"
	package=$(apt_first "$HOST_ARCH" linux-source-6.12 linux-source) ||
		die "apt offers no linux-source: set KSRC to a Linux source tree"
	say "downloading $package into $CACHE"
	# shellcheck disable=SC2046
	apt_unpack "$HOST_ARCH" package \
		$(apt_closure "$HOST_ARCH" '^linux-source' "$package")
	tar -xf "$(find package -type f -name 'linux-source-*.tar.*')" \
		--strip-components=1 --wildcards "$@"
	rm -r package
}
