#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# record --wall, against the times that a program measures itself. Needs --icount.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

WAITS=$WORK/waits
USER_ID=1000

wall() {
	ev5prof record --wall "$@" >truth 2>record.log || fail "$(cat record.log)"
	has ' 0 lost' record.log
	report
	holds '.samples == .kept and .taken == .kept + .outside'
	ev5prof export -f folded >stacks 2>/dev/null
}

# samples PATTERN
samples() {
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { some += $NF } END { print some + 0 }' stacks
}

# agrees FUNCTION...: each has the share of them all that the program says it had.
agrees() {
	local name all

	all=$(awk '{ all += $2 } END { print all }' truth)
	for name; do
		echo "$(samples ";${name}[; ]") $(samples ';do_')" | awk '{ print 100 * $1 / $2 }' >report.json
		near "$name" . "$(awk -v all="$all" "/^$name / { print 100 * \$2 / all }" truth)" "${MARGIN:-1}"
	done
}

test_threads_that_work_poll_and_join_get_their_shares() {
	local backend

	for backend in emu pmu; do
		load_exact backend=$backend
		wall "$WAITS" shares 3000
		agrees do_work do_poll do_nap do_join
		lacks '\[cut\].*\[asleep\]' stacks
		has ';main;.*do_join;.*;\[asleep\] ' stacks
		has ';poller;do_poll;.*\[asleep\] ' stacks
	done
}

# The interval is 1048576 ns.
test_short_sleeps_in_step_with_the_interval_get_their_share() {
	local rhythm

	load_exact
	for rhythm in '1048576 100000' '1048576 900000' '131072 40000' '65536 20000'; do
		# shellcheck disable=SC2086
		wall -s time@1ms "$WAITS" rhythm 4000 $rhythm
		MARGIN=3 agrees do_work do_nap
	done
}

test_a_thread_that_waits_for_a_cpu_is_runnable() {
	load_exact
	wall "$WAITS" rivals 600
	stacks_near ';rival;do_work;\[runnable\] ' 33.3 3
	stacks_near ';rival;do_work ' 33.3 3
}

test_a_sleep_with_a_mutex_comes_first_and_its_holder_is_named() {
	load_exact
	wall "$WAITS" mutex 50
	agrees do_nap do_lock do_poll
	report --thread holder --thread queuer
	holds '.rows[0].symbol | test("sleep")'
	report --thread queuer --without do_poll --state asleep --by waker
	holds '.rows[0] | .percent > 99 and (.waker | tojson | test("holder"))'
}

test_threads_that_sleep_through_it_all_are_counted_exactly() {
	local how intervals

	runs_in_the_guest
	load_exact
	"$WAITS" pool 50 -1 >ready &
	await test -s ready
	for how in -g '--stacks fp' '--stacks dwarf --ring 256k' --aggregate; do
		# shellcheck disable=SC2086
		wall $how -s time@10ms -p $! -d 12s
		[[ $how = *fp ]] || only ';do_poll;.*\[asleep\] [0-9]+$' stacks
		report --by thread
		intervals=$(value '.elapsed_ns / 100 / .interval')
		holds "(.rows | length) == 51 and all(.rows[]; .samples - $intervals | fabs < 2)"
	done
}

test_a_thousand_idle_threads_lose_nothing_when_their_process_ends() {
	load_exact
	wall "$WAITS" pool 1000 2000
	lacks '\[cut\].*\[asleep\]' stacks
	holds '.samples > 1000 * 2e7 / .interval'
	ev5prof report --by time >/dev/null
	report --busy --by thread
	holds '.rows | length < 500'
}

test_a_user_gets_all_the_time_of_their_own_program() {
	local paranoid

	runs_in_the_guest
	load_exact
	chgrp $USER_ID /dev/ev5prof
	chmod 660 /dev/ev5prof
	chmod 777 .
	for paranoid in 2 3; do
		echo $paranoid >/proc/sys/kernel/perf_event_paranoid
		"$WORK/as-user" $USER_ID ev5prof record --wall "$WAITS" rhythm 2000 50000 20000 >truth 2>log
		report
		holds '.user_percent == 100'
		ev5prof export -f folded >stacks 2>/dev/null
		near 'percent of the time' "$(samples ';do_') * .interval * 10 / $(awk '{ all += $2 } END { print all }' truth)" 100 5
		MARGIN=3 agrees do_work do_nap
	done
}

test_without_the_kernel_the_time_of_execs_is_still_there() {
	load_exact
	# shellcheck disable=SC2016
	wall --user -s time@200us bash -c 'for i in {1..100}; do "$0" rivals 0; done >/dev/null' "$WAITS"
	holds '.user_percent == 100'
	has ';\[cut\];\[unknown\]' stacks
}

test_a_stall_is_plain_by_time() {
	load_exact
	record "$WAITS" stall >truth
	report --by time
	holds 'any(.rows[].hottest; .symbol == "do_stall")'
	# A slice of 50 ms shows no burst of less than 11.
	near 'milliseconds in bursts' '([.rows[].burst | select(.symbol == "do_stall").samples] | add) / .samples * 1500' 80 15
	ev5prof report --by time >text
	has 'do_stall' text
}

test_a_plain_report_of_a_sleeper_points_to_it() {
	load_exact
	record "$WAITS" mutex 20 >truth
	ev5prof report >text 2>&1
	has '--wall' text
}

test_what_cannot_go_with_it_is_refused() {
	refuses 2 'time alone' command ev5prof record --wall -s dcache-misses true
	refuses 2 'on no CPU' command ev5prof record --wall -C 0 true
	refuses 2 'excludes --kernel' command ev5prof record --wall --kernel true
	refuses 2 'excludes.*--values' command ev5prof record --wall --values true
}

run_tests "$@"
