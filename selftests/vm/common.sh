# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What every script in this folder needs. Sourced.

set -euo pipefail

VM_DIR=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
TOP=$(readlink -f "$VM_DIR/../..")
CACHE=${EV5PROF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ev5prof}
HOST_ARCH=$(uname -m | sed s/aarch64/arm64/)
PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

debian_arch() {
	echo "${1/x86_64/amd64}"
}

gnu_arch() {
	echo "${1/arm64/aarch64}"
}

# The toolchain prefix for an architecture; empty for the host's.
cross_prefix() {
	[ "$1" = "$HOST_ARCH" ] || echo "$(gnu_arch "$1")-linux-gnu-"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1 </dev/null) && return
	printf '%s\n' "$output" | tail -n 60 >&2
	die "failed: $*"
}

# cached DIR FUNCTION [ARG...]: has FUNCTION fill DIR, once. An interrupted
# attempt leaves no stamp and starts afresh.
cached() {
	local dir=$1

	shift
	[ -e "$dir/.complete" ] && return
	mkdir -p "$(dirname "$dir")"
	(
		flock 9
		[ -e "$dir/.complete" ] && exit
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir" || exit
		"$@" >&2
		touch "$dir/.complete"
	) 9>"$dir.lock"
}

# A short digest of standard input, for cache names that follow a recipe.
digest() {
	sha256sum | cut -c1-8
}
