# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What the tests of Alpha programs share. They run on the host.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tool/lib.sh"

HERE=$SELFTESTS/alpha
STATIC=(-static '-Wl,--no-relax')

# build SOURCE [OPTION...]: into the file of its name without the suffix.
build() {
	needs alpha-linux-gnu-gcc
	alpha-linux-gnu-gcc -O2 -g -D_GNU_SOURCE "$HERE/$1" "${@:2}" -o "${1%.*}"
}

# assemble TEXT: a program without the C library, which ends in order if TEXT does.
assemble() {
	needs alpha-linux-gnu-gcc
	# shellcheck disable=SC2016
	printf '%s\n' '.set noat; .globl _start; _start:' "$1" 'lda $0, 1; clr $16; callsys' |
		alpha-linux-gnu-gcc -mcpu=ev67 -nostdlib -static -x assembler - -o program
}

# totals [OPTION...] PROGRAM [ARG...]: leaves an object from each event to its total, in report.json. The identities must hold.
totals() {
	ev5prof emu exec --stat --json "$@" 2>stat.json >output || fail "$(cat stat.json)"
	jq '[.sources[] | select(.source | startswith("ev5:")) | { key: (.source[4:] | gsub("-"; "_")), value: .events }] | from_entries' \
		stat.json >report.json
	holds '.cycles == .pipe_dry_cycles + .nonissue_cycles + .single_issue_cycles + .dual_issue_cycles + .triple_issue_cycles + .quad_issue_cycles,
		.instructions == .single_issue_cycles + 2 * .dual_issue_cycles + 3 * .triple_issue_cycles + 4 * .quad_issue_cycles,
		.nonissue_cycles < .cycles, .dcache_accesses == .loads + .stores + .load_locked,
		.scache_accesses == .scache_reads + .scache_writes, .scache_misses == .scache_read_misses + .scache_write_misses,
		.scache_misses == .bcache_hits + .bcache_misses'
}
