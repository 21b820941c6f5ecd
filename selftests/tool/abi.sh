#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Holds uapi/ev5prof.h to data/abi.txt, by compiling alone. It needs no module.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

HEADER=$SELFTESTS/../uapi/ev5prof.h
PINS=$SELFTESTS/data/abi.txt

# Fields must also follow each other with no hole, which could carry the kernel's stack out.
assertions() {
	awk '
	function pin(what, value) { printf "_Static_assert(%s == %s, \"%s\");\n", what, value, $0 }
	function close_struct() { if (type) pin("sizeof(" type ")", end); type = "" }
	/^\t/ {
		pin("__builtin_offsetof(" type ", " $1 ")", $2)
		pin($2, end)
		if ($3) pin("sizeof(((" type " *)0)->" $1 ")", $3)
		end += $3
		next
	}
	{ close_struct() }
	$1 == "value" { pin($2, $3 "ULL") }
	$1 == "text" { pin("__builtin_strcmp(" $2 ", \"" $3 "\")", 0) }
	$1 == "struct" { type = "struct " $2; end = 0; pin("sizeof(" type ")", $3) }
	END { close_struct() }' "$PINS"
}

# fits HEADER COMPILER [OPTION...]
fits() {
	assertions | "${@:2}" -fsyntax-only -Wall -Werror -include "$1" -x c -
}

test_the_layout_on_x86_64() {
	needs x86_64-linux-gnu-gcc
	fits "$HEADER" x86_64-linux-gnu-gcc
}

# The kernel's headers serve both widths, so this needs no 32-bit C library.
test_the_layout_on_i386() {
	needs x86_64-linux-gnu-gcc
	fits "$HEADER" x86_64-linux-gnu-gcc -m32 -idirafter /usr/include/x86_64-linux-gnu
}

test_the_layout_on_arm64() {
	needs aarch64-linux-gnu-gcc
	fits "$HEADER" aarch64-linux-gnu-gcc
}

test_every_name_is_pinned() {
	diff <(grep -oP '^(#define |\t)\KEV5PROF_\w+|^struct \K\w+(?= \{)' "$HEADER" | sort) \
		<(awk '/^[a-z]/ { print $2 }' "$PINS" | sort)
}

test_changes_are_noticed() {
	local change

	needs gcc
	for change in 's/__u16 kernel_depth/__u8 kernel_depth/' 's/TYPE, 9,/TYPE, 12,/' \
		's/EV5PROF_MUTED,/EV5PROF_MUTED = 5,/' 's/"EV5PRAW"/"EV6PRAW"/' \
		's/__u32 mux1/__u32 muxA/; s/__u32 mux2/__u32 mux1/; s/muxA/mux2/'; do
		sed "$change" "$HEADER" >changed.h
		! fits changed.h gcc 2>errors || fail "'$change' passed"
		has 'static assertion failed' errors
	done
}

run_tests "$@"
