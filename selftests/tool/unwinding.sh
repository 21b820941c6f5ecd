#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Stacks that the module unwinds, and counters that follow their target.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

# unwinds_alike PROCESS COMMAND...: two recorders take the same samples, and one of them only copies.
unwinds_alike() {
	local file

	record --user --stacks dwarf --ring 64m -o copies.data ev5prof record --user -g "${@:2}" >/dev/null
	for file in copies ev5prof; do
		ev5prof export -f folded -i $file.data --process "$1" 2>/dev/null >$file.stacks
	done
	has_content ev5prof.stacks
	diff copies.stacks ev5prof.stacks
	report
	echo "$1: $(value '"\(.kept) samples, \(.copied_stacks) copied"')"
}

mostly_unwinds_alike() {
	unwinds_alike "$@"
	figure holds '.copied_stacks < .kept / 4'
}

test_the_modules_stacks_are_the_recorders() {
	load_exact
	mostly_unwinds_alike shares-nofp "$WORK/shares-nofp" 150
	mostly_unwinds_alike family "$WORK/family" threads 4 40
	mostly_unwinds_alike family "$WORK/family" processes 4 40
}

test_they_are_on_stock_programs_too() {
	needs_native /usr/bin/python3 perl
	load_exact
	mostly_unwinds_alike python3 /usr/bin/python3 -S -c 'import json
for _ in range(20): json.loads(json.dumps([{"id": i} for i in range(5000)]))'
	# shellcheck disable=SC2016
	mostly_unwinds_alike perl perl -e '$seen{$_ * $_ % 5003} = sprintf("%x", $_) for 1 .. 200000'
}

# Without random addresses, all runs of a program have one layout.
test_they_are_over_the_matrix() {
	local folder

	needs_native setarch
	compgen -G "$WORK/../matrix/*/stepped" >/dev/null || skip "needs the programs of selftests/matrix/run"
	load_exact
	for folder in "$WORK"/../matrix/*/stepped; do
		echo "${folder#*/matrix/}" | tr '\n' ' '
		# shellcheck disable=SC2016
		unwinds_alike program setarch -R bash -c 'for _ in {1..25}; do "$0"; done' "$(dirname "$folder")/program"
		cat report.json >>all.json
	done
	jq -s . all.json >report.json
	holds '(map(.copied_stacks) | add) < (map(.kept) | add) / 2'
}

test_whole_stacks_are_counted_in_the_kernel() {
	load_exact
	record -g --aggregate "$WORK/shares-nofp" 400
	stacks_near '_start;.*;main;middle;thirty [0-9]+$' 30 3
	report
	holds '.lost == 0'
	figure holds '.copied_stacks < .kept / 10'
}

# The two are of one size, and so the layout is the same with either, but their frames differ.
test_a_library_in_anothers_place_gets_no_frame_of_that() {
	local option

	load_exact
	for option in -g '-g --aggregate'; do
		# shellcheck disable=SC2086
		record --user $option "$WORK/loader" "$WORK/first.so" 100 "$WORK/second.so" 100 "$WORK/first.so" 100 >/dev/null
		stacks_near '_start;.*;main;run;in_second [0-9]+$' 33 4
		grep -E 'in_(first|second)' stacks >plugins
		only '^loader;(_start;[^[]*;main;run|\[cut\](;run)?);in_' plugins
	done
}

test_code_that_is_moved_unseen_gets_no_false_caller() {
	load_exact
	record --user -g "$WORK/mover" "$WORK/first.so" 100
	stacks_near '_start;.*;main;run;in_first [0-9]+$' 50 4
	stacks_near ';(main|\[cut\]);[^;]*\+0x[0-9a-f]+ [0-9]+$' 50 4
}

test_a_program_with_200_mb_of_code_is_whole_from_the_start() {
	builds gcc
	cat >large.s <<-'END'
		.rept 200000
		.cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; .skip 1021; pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc
		.endr
		.section .note.GNU-stack, "", @progbits
	END
	gcc -O2 large.s "$SELFTESTS/workloads/shares.c" -o large
	# The program would run to its end while the recorder waited for the host's file.
	guest cp large /dev/shm
	trap 'guest rm /dev/shm/large' EXIT
	record --user -g /dev/shm/large 300
	stacks_near '\[cut\]' 0 0.2
	stacks_near '_start;.*;main;sixty [0-9]+$' 60 5
	report
	holds '.lost == 0 and .copied_stacks < .kept / 2'
}

test_status_shows_the_rules_which_processes_share() {
	local count

	load_exact
	for count in 2 20; do
		# shellcheck disable=SC2016
		record --user -g bash -c 'for ((i = 0; i < $1; i++)); do "$0" 20; done; ev5prof status --json' "$WORK/shares-nofp" $count >$count.json
	done
	holds '.rule_bytes > 0 and .rule_bytes < .max_rule_bytes' 2.json
	holds ".rule_bytes < $(value .rule_bytes 2.json) * 2 + 65536" 20.json
}

# Each lives for about a fifth of an interval. A guest of another architecture is slow, and has the short form.
test_children_that_live_less_than_a_period_get_their_share() {
	local children=10000 margin=220

	[ "${EV5PROF_FOREIGN:-}" != 1 ] || children=2500 margin=110
	load_exact
	ev5prof record -s time@2ms "$WORK/swarm" $children 200 2>/dev/null
	report
	near "the children's work, in ms" 'rows("in_swarm")[0].samples * .interval / 1e4' $((children / 5)) $margin
	near "the sampled part of the CPU time" '.samples * .interval * 100 / .cpu_time_ns' 1 0.05
	holds '.lost == 0 and .outside <= .taken / 100'
}

follows_bursts() {
	# shellcheck disable=SC2016
	guest bash -c 'cd /tmp; rm -f there back; mkfifo there back; "$0" there back &
		ev5prof record -s time@250us -o "$1" "$0" there back 8000 40000 &>/dev/null; kill $!' "$WORK/pingpong" "$PWD/ev5prof.data"
	report
	near "the bursts, in ms" 'rows("burst")[0].samples * .interval / 1e4' 320 20
	holds '.outside <= .taken / 50 and .missed <= .taken / 100'
}

test_short_bursts_get_their_share_on_each_back_end() {
	load_exact
	follows_bursts
	load_exact backend=pmu
	follows_bursts
}

test_they_do_on_the_test_pmu() {
	# shellcheck disable=SC2119
	load_test_pmu
	follows_bursts
}

run_tests "$@"
