#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Shares and totals against workloads whose truth is known, on both back ends.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

test_known_shares_and_cpu_time() {
	local backend

	for backend in emu pmu; do
		load_exact backend=$backend
		record "$WORK/shares" 1000
		report
		near "$backend sixty" 'share("sixty")' 60 2
		near "$backend thirty" 'share("thirty")' 30 2
		near "$backend ten" 'share("ten")' 10 2
		near "$backend samples x interval / CPU time" '.samples * 65536 / .cpu_time_ns' 1 0.02
		holds ".backend == \"$backend\" and .lost == 0"
		keeps_up
		near "$backend margin" '.rows[0].margin' '196 * (0.24 / .samples | sqrt)' 0.02
	done
}

test_a_loop_in_lockstep_with_the_clock_is_reported_truly() {
	local backend

	for backend in emu pmu; do
		load_exact backend=$backend
		# With -a, since a counter that follows its target slips a little at each switch.
		ev5prof record -a -s time@131us "$WORK/lockstep" 131072 10000 2>/dev/null
		report --process lockstep
		holds '.ticks == 2 and .jitter'
		near "$backend with jitter" 'share("tenth")' 10 2
		# The workload would prove nothing if it did not fool equal periods.
		ev5prof record -a -s time@131us --no-jitter "$WORK/lockstep" 131072 1000 2>/dev/null
		report --process lockstep
		echo "$backend without: $(value 'share("tenth")')"
		holds '(share("tenth") - 10 | fabs) > 5 and share("tenth") + share("rest") > 50'
	done
}

test_page_faults_are_counted_exactly() {
	load_exact backend=pmu
	ev5prof record -s perf:page-faults@256 --no-jitter "$WORK/calls" fault 50000 >faults 2>/dev/null
	report
	near samples .samples "$(cat faults) / 256" 2
	holds '.source == "perf:page-faults" and .rows[0].symbol == "touch_pages"'
}

test_only_an_explicit_emulator_makes_events_up() {
	load backend=auto
	ev5prof list --json >report.json
	holds 'all(.sources[]; .synthetic | not) and .sources[0].supported'
	[ "$(value .backend)" = emu ] || skip "has hardware counters, so the emulator is not the default"
	refuses 1 'dcache-misses is unavailable.*made-up events.*backend=emu' ev5prof record -s dcache-misses true
}

test_a_recorder_beside_a_start_is_not_in_lockstep() {
	load_exact
	ev5prof start time@131us >/dev/null
	ev5prof record "$WORK/lockstep" 131072 5000 2>/dev/null
	report
	holds '.ticks == 2 and .jitter and noted("joined")'
	near tenth 'share("tenth")' 10 2
}

test_synthetic_sources_follow_their_rates() {
	load_exact backend=emu
	ev5prof emu rates instructions=1.5 >/dev/null
	ev5prof record -s total-issues@1M -s total-cycles@500k -s load-instructions@100k --no-jitter \
		--user "$WORK/shares" 500 2>/dev/null
	report --ratio total-issues/total-cycles
	near 'instructions per cycle' .ratio 1.5 0.03
	report --ratio load-instructions/cycles
	near 'loads per cycle' .ratio 0.2 0.004
	holds '[.sources[].synthetic] == [true, false, true]'
}

test_the_shortest_intervals_take_at_most_a_quarter_of_the_cpu() {
	local bare

	load_exact backend=emu
	bare=$(guest "$WORK/timed" 200)
	ev5prof start load-instructions@0 ev5:cycles@0 time@0 >/dev/null
	echo "{ \"taken\": $(guest "$WORK/timed" 200) }" >report.json
	ev5prof stop --all
	near 'share of the CPU' "1 - $bare / .taken" 0.15 0.10
}

needs_counters() {
	ev5prof query total-issues --json >query.json
	[ "$(value .supported query.json)" = true ] || skip "needs hardware counters"
}

# A millisecond of the workload is a million instructions, each of which takes a cycle.
test_hardware_counters_give_the_true_counts() {
	load_exact backend=pmu
	needs_counters
	ev5prof record -s total-cycles@655360 -s total-issues@6553600 --no-jitter --user \
		"$WORK/shares" 2000 2>stderr
	has 'total-issues runs as a raw source on counter 1' stderr
	report --ratio total-issues/total-cycles
	near 'cycles / true' '.sources[0].events / 2e9' 1 0.02
	near 'instructions / true' '.sources[1].events / 2e9' 1 0.02
	near 'their ratio' .ratio 1 0.02
	ev5prof record -s cycles@262144 --user "$WORK/shares" 3000 2>stderr
	report
	near 'cycles with jitter / true' '.events / 3e9' 1 0.02
	near 'sixty with jitter' 'share("sixty")' 60 2
}

test_folding_keeps_the_samples_and_saves_the_interrupts() {
	local fold

	for fold in 0 1; do
		load_exact backend=pmu fold=$fold
		needs_counters
		ev5prof record -s total-cycles --no-jitter --user "$WORK/shares" 1000 2>/dev/null
		report
		ev5prof query total-cycles --json >fold$fold.json
		mv report.json report$fold.json
	done
	jq -s . report0.json report1.json fold0.json fold1.json >report.json
	near 'folded / unfolded samples' '.[1].samples / .[0].samples' 1 0.02
	near 'unfolded / folded interrupts' '.[2].interrupts / .[3].interrupts' 10 0.5
}

test_filters_choose_by_time_object_and_process() {
	load_exact
	keep_time_from_leaping
	record --user "$WORK/family" exec 100 "$WORK/shares" 200
	report --process shares
	holds 'share("before_fork") == 0 and share("sixty") > 50 and .samples + .filtered == .kept'
	report --object family
	near 'before the fork' 'share("before_fork")' 50 4
	report --time -90ms
	figure holds 'share("before_fork") > 90 and .samples + .filtered == .kept'
	report --time 0.25s-
	figure holds 'share("before_fork") + share("after_fork") == 0 and .samples > 0'
}

test_idle_samples_are_shown_only_on_request() {
	load_exact backend=emu
	ev5prof record -a -- sh -c "$WORK/shares 5; sleep 0.2" 2>/dev/null
	report --by process
	holds '.idle > 200 and ([.rows[].process] | index("[idle]") | not)'
	report --by process --idle
	holds '.rows[0].process == "[idle]" and .samples == .kept'
}

# On a busy host without --icount, the intervals would be missed instead.
test_throttling_is_in_the_report() {
	needs_icount
	load backend=emu
	ev5prof record --user -s load-instructions@256 "$WORK/shares" 100 2>stderr
	has 'intervals throttled' stderr
	report
	holds '.throttled > .taken and noted("throttled") and .synthetic'
	ev5prof export -f folded >out 2>stderr
	has '^shares \[synthetic\];sixty [0-9]+$' out
}

run_tests "$@"
