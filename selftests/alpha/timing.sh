#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The model's cycles against GMP's measurements, and its events against loops that are worked out by hand.
# shellcheck disable=SC2016

# shellcheck source=selftests/alpha/lib.sh
. "$(dirname "$0")/lib.sh"

test_gmps_routines_take_their_published_cycles() {
	build limbs.c "$("$HERE/programs")/gmp.a" "${STATIC[@]}" -z noexecstack
	totals ./limbs
	jq -r '"\(.name): \(.cycles) (published \(.published))"' output
	jq -s . output >report.json
	holds 'length == 18 and all(.cycles / .published - 1 | fabs <= 0.03)'
}

# loop BODY [SETUP]: leaves what each round of it adds to the totals, once it is steady. It begins a line
# of the Icache, and is followed by a block that counts and branches. $9 points to 16 MiB, and $10 counts the rounds down.
loop() {
	local rounds

	for rounds in "${ROUNDS:-64}" $((2 * ${ROUNDS:-64})); do
		assemble ".set noreorder; .comm area, 1 << 24, 1 << 16; br \$29, 1f; 1: ldgp \$29, 0(\$29)
			ldah \$9, area(\$29) !gprelhigh; lda \$9, area(\$9) !gprellow; lda \$10, $rounds; ${2:-}
			br again; .align 13; again: $1
			.align 4; subq \$10, 1, \$10; unop; unop; bne \$10, again"
		totals ./program
		mv report.json "$rounds.json"
	done
	jq -s --argjson rounds "${ROUNDS:-64}" '.[0] as $few | .[1] | with_entries(.value = (.value - $few[.key]) / $rounds)' \
		"${ROUNDS:-64}.json" "$rounds.json" >report.json
}

# sweep COUNT STRIDE INSTRUCTIONS: a body that does them at each of that many addresses, in $1.
sweep() {
	echo "mov \$9, \$1; lda \$2, $1; ldiq \$4, $2; .align 4; 2: $3; addq \$1, \$4, \$1; subq \$2, 1, \$2; bne \$2, 2b"
}

# Each load is used late enough to wait without a trap, and before the next begins.
READ='ldq $3, 0($1); .align 4; unop; .align 4; unop; .align 4; unop; .align 4; mov $3, $5'

# The block that ends a round takes 2 cycles, for the subtraction and then the branch.
test_groups_form_by_pipes_and_wait_for_operands() {
	loop 'addq $1, 1, $1; addq $2, 1, $2; addt $f1, $f1, $f2; mult $f1, $f1, $f3' 'clr $1'
	holds '.cycles == 3 and .quad_issue_cycles == 1 and .integer_operates == 3 and .fp_operates == 2'
	loop 'addq $1, 1, $1; addt $f1, $f1, $f2; unop; addq $2, 1, $2; addq $3, 1, $3; addt $f1, $f1, $f3; addq $4, 1, $4; ldq $31, 0($9)'
	holds '.cycles == 1 + 2 + 2 and .dual_issue_cycles == 2'
	loop 'sll $1, 1, $1; sll $2, 1, $2; sll $3, 1, $3; sll $4, 1, $4'
	holds '.cycles == 4 + 2 and .split_issue_cycles == 1'
	loop 'cmpeq $1, $1, $2; cmovne $2, 1, $3; unop; unop'
	holds '.cycles == 1 + 2'
	loop 'addq $1, $1, $2; cmovne $2, 1, $3; unop; unop'
	holds '.cycles == 2 + 2'
}

test_a_chain_takes_the_latency_of_its_instruction() {
	local chain

	for chain in '4 addt $f1, $f31, $f1' '4 mult $f1, $f31, $f1' '15 divs $f1, $f2, $f1' '22 divt $f1, $f2, $f1' \
		'9 mull $1, $1, $1' '13 mulq $1, $1, $1' '15 umulh $1, $1, $1' '8 mulq $1, $1, $2' '10 umulh $1, $1, $2'; do
		loop "${chain#* }" 'itoft $10, $f2; cvtqt $f2, $f2'
		holds ".cycles == ${chain%% *}"
	done
	loop 'divt $f1, $f2, $f1' 'itoft $10, $f2; cvtqt $f2, $f2'
	holds '.long_stalls == 1'
}

test_the_dcache_holds_8_kib_in_lines_of_32_bytes() {
	loop "$(sweep 256 32 "$READ")"
	holds '.dcache_misses == 0 and .loads == 256'
	loop "$(sweep 257 32 "$READ")"
	holds '.dcache_misses == 2 and .scache_reads == 2 and .scache_misses == 0'
	loop "$(sweep 2048 8 "$READ")"
	holds '.dcache_misses == 512 and .loads_merged == 0 and .replay_traps == 0'
	loop "$(sweep 512 32 'ldq $3, 0($1); ldq $5, 8($1); .align 4; unop; .align 4; unop; .align 4; unop; .align 4; addq $3, $5, $6')"
	holds '.dcache_misses == 1024 and .loads_merged == 512 and .scache_reads == 512'
}

test_the_scache_holds_96_kib_and_the_bcache_4_mib() {
	loop "$(sweep 1536 64 "$READ")"
	holds '.dcache_misses == 1536 and .scache_misses == 0'
	# These all fall into one set of the Scache, where none lasts through 63 random replacements.
	loop "$(sweep 64 65536 "$READ")"
	holds '.scache_read_misses == 64 and .bcache_hits == 64 and .bcache_misses == 0 and .dtb_misses == 0'
	loop "$(sweep 64 131072 "$READ")"
	holds '.scache_read_misses == 64 and .bcache_misses == 64 and .scache_victims + .bcache_victims == 0'
	loop "$(sweep 64 131072 'stq $31, 0($1)')"
	holds '.scache_write_misses == 64 and .scache_victims == 64 and .bcache_victims == 64 and .dcache_misses == 0'
}

# chase COUNT STRIDE: a ring of pointers, through which each round takes four steps.
chase() {
	ROUNDS=2048 loop '.rept 4; ldq $1, 0($1); .endr' "$(sweep "$1" "$2" 'addq $1, $4, $3; stq $3, 0($1)')
		subq \$1, \$4, \$1; stq \$9, 0(\$1); mov \$9, \$1"
}

test_a_load_takes_2_8_20_or_120_cycles_to_its_use() {
	chase 64 64
	holds '.cycles == 4 * 2 + 1 and .dcache_misses == 0'
	chase 1024 64
	holds '.cycles == 4 * 8 and .dcache_misses == 4 and .scache_misses == 0'
	chase 64 65536
	holds '.cycles == 4 * 20 and .bcache_hits == 4'
	chase 64 131072
	holds '.cycles == 4 * 120 and .bcache_misses == 4'
}

test_the_dtb_holds_64_pages() {
	loop "$(sweep 64 8224 "$READ")"
	holds '.dtb_misses == 0'
	loop "$(sweep 128 8224 "$READ")"
	holds '.dtb_misses == 128 and .dcache_misses == 0'
}

# hops COUNT: a body that visits as many pages of code, all at one line of the Icache.
hops() {
	echo ".rept $1 - 1; br 3f; .align 13; 3: ; .endr"
}

test_the_icache_holds_8_kib_and_the_itb_48_pages() {
	loop '.rept 2044; unop; .endr'
	holds '.icache_accesses == 512 and .icache_misses == 0 and .scache_reads == 0'
	loop '.rept 4092; unop; .endr'
	holds '.icache_misses == 2 and .scache_reads == 512'
	loop "$(hops 48)"
	holds '.icache_misses == 48 and .itb_misses == 0'
	loop "$(hops 96)"
	holds '.icache_misses == 96 and .itb_misses == 96'
}

test_branches_are_predicted_by_two_bits_and_a_wrong_one_costs_5_cycles() {
	loop "$(sweep 10 0 unop)"
	holds '.branch_mispredicts == 1 and .conditional_branches == 11 and .flow_changes == 11'
	loop 'blbs $10, 2f; .align 4; 2:'
	holds '.branch_mispredicts >= 0.5 and .pipe_dry_cycles == 5 * .branch_mispredicts'
	loop 'and $10, 3, $1; beq $1, 2f; .align 4; 2:'
	holds '.branch_mispredicts == 0.25'
}

# calls DEPTH: each function is at an address of its own.
calls() {
	loop 'bsr $26, 4b' "br 5f; 4: .rept $1 - 1; lda \$30, -16(\$30); stq \$26, 0(\$30); bsr \$26, 6f
		ldq \$26, 0(\$30); lda \$30, 16(\$30); ret; 6: ; .endr; ret; 5:"
}

test_returns_are_predicted_12_deep_and_jumps_by_their_hint() {
	calls 12
	holds '.pc_mispredicts == 0 and .jsr_ret == 12 and .flow_changes == 25'
	calls 15
	holds '.pc_mispredicts == 3'
	loop 'br $1, 2f; 2: lda $1, 12($1); jmp $31, ($1), 3f; unop; 3:'
	holds '.pc_mispredicts == 0'
	loop 'br $1, 2f; 2: lda $1, 12($1); jmp $31, ($1); unop'
	holds '.pc_mispredicts == 1'
}

WARM='ldq $1, 0($9); ldq $1, 8($9)'

test_a_load_after_a_store_is_replayed_or_held() {
	loop 'stq $31, 0($9); ldq $1, 0($9); unop; unop' "$WARM"
	holds '.replay_traps == 1 and .loads == 2 and .cycles == 2 + 7 + 2 and .ldu_replay_traps + .wb_maf_replay_traps == 0'
	loop 'stq $31, 0($9); ldq $1, 8($9); unop; unop' "$WARM"
	holds '.replay_traps == 0 and .cycles == 2 + 2'
	loop 'stq $31, 0($9); .align 4; unop; .align 4; ldq $1, 0($9); unop; unop; unop' "$WARM"
	holds '.replay_traps == 0 and .nonissue_cycles == 1'
}

# Two lines that take each other's place in the Dcache.
OTHER='ldq $2, 8192($9); .rept 48; unop; .endr; .align 4'

test_a_miss_replays_an_early_use_or_a_load_of_the_same_quadword() {
	loop "ldq \$1, 0(\$9); addq \$1, 1, \$1; $OTHER"
	holds '.ldu_replay_traps == 1 and .replay_traps == 1 and .dcache_misses == 2'
	loop "ldq \$1, 0(\$9); ldq \$3, 0(\$9); $OTHER"
	holds '.replay_traps == 1 and .ldu_replay_traps + .wb_maf_replay_traps == 0 and .dcache_misses == 2'
}

# burst COUNT INSTRUCTION: to as many lines that are in no cache, and then a pause for all to end.
burst() {
	ROUNDS=8 loop "offset = 0; .rept $1; $2 \$31, offset(\$9); .align 4; offset = offset + 64; .endr
		mb; ldq \$31, -8(\$30); lda \$9, 512(\$9)"
}

# The seventh is tried in cycles 6, 13 and so on, until the first entry is free in 119. In 118, the fill bars a load.
test_a_full_maf_or_write_buffer_replays() {
	burst 6 ldq
	holds '.replay_traps == 0 and .mb_stall_cycles > 0'
	burst 7 ldq
	holds '.wb_maf_replay_traps == 16 and .replay_traps == 16 and .loads == 7 + 16 + 1'
	burst 6 stq
	holds '.replay_traps == 0 and .scache_writes == 6'
	burst 7 stq
	holds '.wb_maf_replay_traps == 17 and .replay_traps == 17 and .stores == 7 + 17'
}

test_stores_to_one_block_merge_in_the_write_buffer() {
	loop "$(sweep 1024 8 'stq $31, 0($1)')"
	holds '.stores == 1024 and .scache_writes >= 256 and .scache_writes <= 256 + .cycles / 64 + 1 and .dcache_misses == 0'
	loop 'ldq_l $1, 0($9); stq_c $1, 0($9)'
	holds '.load_locked == 1 and .stores == 1 and .scache_writes == 1'
}

run_tests "$@"
