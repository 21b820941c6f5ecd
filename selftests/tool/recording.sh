#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The course of a recording: its command, its signals, its file and its losses.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

FOREVER=("$WORK/shares" 9999999)

# Starts a recorder, whose id is $recorder, and waits for its first samples on disk.
record_in_background() {
	ev5prof record --user "$@" 2>record.log &
	recorder=$!
	await has_samples
}

test_the_command_keeps_its_input_output_and_status() {
	local status=0

	runs_in_the_guest
	load
	echo in | ev5prof record --user sh -c 'cat; echo err >&2; exit 7' >out 2>err || status=$?
	same "$status $(cat out) $(head -n 1 err)" '7 in err'
	ev5prof record --user sh -c 'kill -9 $$' 2>err || status=$?
	same $status 137
	report -i ev5prof.data.old
	holds '.command | contains("exit 7")'
}

test_a_failed_start_leaves_the_old_profile_alone() {
	load
	echo precious >ev5prof.data
	refuses 1 "cannot run 'no-such-program'.*PATH" ev5prof record no-such-program
	refuses 1 'cannot write /proc/x.*-o' ev5prof record -o /proc/x touch ran
	refuses 1 'no process 999999' ev5prof record -p 999999
	refuses 1 'no cgroup v2 directory' ev5prof record --cgroup .
	refuses 1 'no CPU 999' ev5prof record -C 999
	refuses 1 "limit of a stack's depth is 1024" ev5prof record --max-depth 2000 true
	same "$(echo *) $(cat ev5prof.data)" 'ev5prof.data stderr stdout precious'
}

test_the_header_tells_the_whole_run() {
	load backend=emu
	ev5prof record -s time@1ms -- "${MANY_INTERVALS[@]}" 2>/dev/null
	ev5prof report >out
	has "^Date +$(guest date -u +%Y)-" out
	has '^Command .*/shares 5000$' out
	has '^Back end +emu' out
	has '^Source +time' out
	has '^Interval +requested 1 ms, granted 1.0485 ms .*with jitter' out
	has '^Samples +[0-9]+, 0 lost' out
	has '^CPU time +[0-9.]+ m?s .*% in user mode' out
	has '^Beware .*interrupts off' out
}

test_perf_s_options_and_lists_of_sources_work() {
	load
	ev5prof record -F 1000 --call-graph dwarf,4096 "${MANY_INTERVALS[@]}" 2>/dev/null
	report
	holds '.source == "time" and .requested == 10000 and total("main") >= share("sixty") and share("sixty") > 0'
	ev5prof record -e cycles:u,instructions:u -c 1e6 -d 1m30s --ring 4MB "${MANY_INTERVALS[@]}" 2>/dev/null
	report
	holds '[.sources[] | .source, .requested] == ["total-cycles", 1000000, "total-issues", 1000000]'
	holds '.user_percent == 100'
}

test_an_interrupt_ends_the_recording_and_keeps_it() {
	runs_in_the_guest
	load
	record_in_background "${FOREVER[@]}"
	kill -INT $recorder
	wait $recorder || :
	report
	holds '.complete and share("sixty") > 0 and .samples == .kept and .cpu_time_ns > 0'
}

test_a_terminal_gets_a_live_line_and_its_ctrl_c_works() {
	runs_in_the_guest
	needs script
	load
	{
		await has_samples
		sleep 1
		printf '\003'
		await grep -q next: typescript
	} | script -qfc 'exec ev5prof record --user -a -- sh -c "while :; do :; done"' >/dev/null || :
	has 'ev5prof: [0-9.]+ s, [0-9]+ samples, 0 lost' typescript
	report
	holds '.complete'
}

test_a_killed_recorder_leaves_no_counter_and_a_file_that_opens() {
	local command

	runs_in_the_guest
	load
	"${FOREVER[@]}" &
	command=$!
	record_in_background -p $command
	kill -9 $recorder
	wait $recorder 2>/dev/null || :
	ev5prof status --json >status.json
	holds '.running == [] and .clients == 0' status.json
	report
	holds '(.complete | not) and noted("incomplete") and share("sixty") > 0'
}

samples_taken() {
	ev5prof query time --json | jq .samples
}

has_taken() {
	[ "$(samples_taken)" -ge "$1" ]
}

test_a_stalled_recorder_loses_samples_and_the_report_says_how_many() {
	runs_in_the_guest
	load
	record_in_background --ring 8k -s time@500us "${FOREVER[@]}"
	kill -STOP $recorder
	# A ring holds 170 samples.
	await has_taken $(($(samples_taken) + 2000 * $(nproc)))
	kill -CONT $recorder
	kill $recorder
	wait $recorder || :
	report
	value '"\(.taken) taken = \(.kept) kept + \(.outside) outside + \(.lost) lost"'
	holds '.lost > 0 and .outside > 0 and .taken == .kept + .outside + .lost and .samples == .kept'
	ev5prof report >out
	has "^Note +time: $(value .lost) .* lost to a full ring" out
}

test_a_forced_stop_and_a_set_are_in_the_report() {
	runs_in_the_guest
	load
	"${FOREVER[@]}" &
	record_in_background -a
	refuses 1 "held by ev5prof \(pid $recorder\).*--force" ev5prof stop time
	ev5prof set time 10ms >/dev/null
	ev5prof stop --force time
	wait $recorder
	report
	holds '.complete and noted("stopped by force") and noted("was set to 10.092 ms")'
}

test_a_recorder_joins_what_runs_and_leaves_it_running() {
	load
	ev5prof start time@2ms >/dev/null
	ev5prof record --user "${MANY_INTERVALS[@]}" 2>/dev/null
	is_running time
	report
	holds '.interval == 20971 and .jitter and noted("joined")'
}

test_a_full_disk_is_reported_and_spares_the_command() {
	local status=0

	runs_in_the_guest
	load
	(
		ulimit -f 1
		ev5prof record -a -g sh -c 'sleep 3; : >finished' 2>&1
	) | cat >stderr || status=$?
	has 'cannot write ev5prof.data: File too large' stderr
	same "$status $(echo fin*)" '1 finished'
	report
	holds '.complete | not'
}

test_only_the_chosen_cpus_and_modes_are_kept() {
	runs_in_the_guest
	needs_two_cpus
	load
	taskset 1 "$WORK/calls" syscall 999999999 &
	taskset 2 "${FOREVER[@]}" &
	ev5prof record -C 1 --user -d 500ms 2>/dev/null
	report --by cpu
	holds '[.rows[].cpu] == [1] and .user_percent == 100'
	ev5prof record -a --kernel -d 500ms 2>/dev/null
	report --by process -C 0
	holds '.user_percent == 0 and .rows[0].process == "calls"'
}

test_processes_are_named_on_a_cpu_that_came_back() {
	local online=/sys/devices/system/cpu/cpu1/online

	runs_in_the_guest
	needs_two_cpus
	load
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	ev5prof record -a --user sh -c "echo 0 >$online; sleep 0.3; echo 1 >$online; sleep 1
		taskset 2 $WORK/shares 2000" 2>/dev/null
	report -C 1 --process shares
	holds 'share("sixty") > 0 and noted("CPU 1 was offline")'
}

test_churning_memory_on_another_cpu_harms_no_walk() {
	local method

	needs_two_cpus
	load
	for method in fp dwarf; do
		ev5prof record --user --stacks $method -s time@500us "$WORK/frames" churns 20000 2>/dev/null
		ev5prof export -f folded 2>/dev/null | grep ';leaf ' >stacks
		only '^frames;([^;]+;){1,3}misled;leaf [0-9]+$' stacks
	done
}

run_tests "$@"
