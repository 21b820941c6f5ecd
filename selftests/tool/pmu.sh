#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tool on the PMU back end: perf's own events, and the test PMU.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

# 60 bursts are 180 intervals, whose count jitter moves by about 4%.
test_a_program_that_seldom_wakes_gets_samples_for_all_its_time() {
	load_exact backend=pmu
	ev5prof record -s time@500us "$WORK/napper" 60 2>/dev/null
	report
	near 'sampled / CPU time' '.sampled_ns / .cpu_time_ns' 1 0.15
	figure holds '.perf_throttles == 0 and .throttled == 0'
}

test_software_events_have_periods_that_suit_them() {
	load_exact backend=pmu
	ev5prof record -s page-faults "$WORK/calls" fault 8000 >faults 2>/dev/null
	report
	holds '.interval == 16 and .rows[0].symbol == "touch_pages"'
	near 'faults by default / true' ".events / $(cat faults)" 1 0.06
	ev5prof record -s page-faults@1 "$WORK/calls" fault 1000 >faults 2>/dev/null
	report
	holds '.interval == 1 and notes_but_of_waiting == []'
	figure holds 'rows("touch_pages")[0].samples == 1000'
	ev5prof set context-switches 3 --json >report.json 2>stderr
	holds '.interval == 3'
	is_empty stderr
}

test_a_silent_counter_is_an_error_that_names_its_source() {
	load_test_pmu silent
	refuses 1 '^ev5prof: dcache-misses gives no samples.*never interrupts' ev5prof record -s dcache-misses true
	same "$(echo *)" 'stderr stdout'
	# This event is too rare for the trial at the start.
	refuses 1 'ffff gives no samples.*never interrupts' ev5prof record -s perf:rffff@256 "$WORK/shares" 100
	report
	holds 'noted("never interrupted")'
	load_test_pmu unscheduled
	refuses 1 '^ev5prof: total-cycles got no hardware counter' ev5prof record -s cycles true
}

test_the_check_names_a_silent_source() {
	local status=0

	load_test_pmu silent
	ev5prof check >out 2>stderr || status=$?
	same $status 1
	has '^ev5prof: these sources failed the check: total-issues, .*total-cycles' stderr
	has '^time +perf:cpu-clock .* ok$' out
	has '^total-cycles gives no samples.*never interrupts' out
}

# The test PMU's instructions are true under --icount. Its loads follow the clock, and are far too many.
test_the_check_tells_a_true_count_from_a_false_one() {
	load_test_pmu
	! ev5prof check --json >report.json 2>/dev/null || fail "the check passed"
	holds '[.checks[] | select(.source == "total-issues") | [.precise, .verdict]] == [[false, "ok"], [true, "ok"]]'
	holds '.checks[] | select(.source == "load-instructions") | .verdict == "failed" and (.remark | contains("true count"))'
}

test_precise_stacks_are_unwound_from_the_interrupt() {
	local method

	load_test_pmu older_pc pebs_catch_all
	for method in auto fp; do
		ev5prof record --user --precise --stacks $method -s cycles@65536 "$WORK/frames" mixed 60 2>/dev/null
		stacks_near ';main;(mix;)?(roomy;)?[a-z_]+ [0-9]+$' 100 3
	done
	report
	holds '.precise_ip == 2'
	refuses 1 '^ev5prof: dcache-misses cannot be precise' ev5prof record --precise -s dcache-misses true
	load
	refuses 1 '^ev5prof: time cannot be precise' ev5prof record --precise true
}

run_tests "$@"
