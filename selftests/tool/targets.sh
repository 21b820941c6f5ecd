#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Who is sampled: commands, processes, threads, cgroups and namespaces.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

has_two_threads() {
	[ "$(find "/proc/$1/task" -mindepth 1 -maxdepth 1 | wc -l)" = 2 ]
}

# record_pair OPTION: of a waiting process, or of its second thread.
record_pair() {
	local pid id

	load_exact
	mkfifo gate
	"$WORK/family" pair gate 50 &
	pid=$!
	"$WORK/shares" 9999999 &
	await has_two_threads $pid
	id=$pid
	[ "$1" = -p ] || id=$(basename "$(find /proc/$pid/task/* -maxdepth 0 ! -name $pid)")
	record --user "$1" "$id" &
	await is_running time
	: >gate
	wait $!
	report
	holds 'share("sixty") == 0'
}

test_a_process_brings_its_threads_old_and_new() {
	runs_in_the_guest
	record_pair -p
	near first 'share("in_first")' 50 4
	near second 'share("in_second")' 50 4
	report --by thread
	holds '[.rows[] | select(.percent > 20)] | length == 4'
}

test_a_thread_brings_only_what_it_starts() {
	runs_in_the_guest
	record_pair -t
	holds 'share("in_first") == 0 and share("in_second") > 98'
	report --by thread
	holds '.rows | length == 2'
	report --thread "$(value '.rows[0].tid')"
	near 'one thread of two' '.samples / .kept' 0.5 0.04
}

test_a_process_brings_the_descendants_that_it_already_has() {
	local master

	runs_in_the_guest
	load_exact
	mkfifo gate
	"$WORK/family" prefork gate 100 &
	master=$!
	await test -e forked
	record --user -p $master &
	await is_running time
	exec 3>gate
	wait $!
	report
	near child 'share("in_first")' 50 4
	near grandchild 'share("in_second")' 50 4
}

test_a_double_forked_daemon_is_followed() {
	load_exact
	record --user "$WORK/family" daemon 100
	report
	holds 'share("in_daemon") > 98'
	figure holds '.samples > 1400'
}

test_500_short_processes_are_all_named() {
	load_exact
	ev5prof record --user -s time@1ms "$WORK/family" processes 500 20 2>/dev/null
	report --by process
	holds '[.rows[] | select(.process == "family" and .samples >= 10)] | length >= 500'
	report --by object
	holds 'all(.rows[]; .object != "[unknown]") and notes_but_of_waiting == []'
	report
	near in_process 'share("in_process")' 100 2
}

test_200_threads_at_once_are_all_named() {
	load_exact
	record --user "$WORK/family" threads 200 2
	report --by thread
	holds '[.rows[].thread | select(startswith("hand-"))] | unique | length == 200'
	report
	near in_thread 'share("in_thread")' 100 2
}

test_a_cgroup_brings_those_below_it() {
	local group=/sys/fs/cgroup/ev5prof-test

	load_exact
	guest mkdir -p $group/below || skip "needs cgroup v2"
	# shellcheck disable=SC2016
	record --user --cgroup $group sh -c '$0/family child 100
		echo $$ >$1/below/cgroup.procs; exec $0/shares 100' "$WORK" $group
	guest rmdir $group/below $group
	report
	holds 'share("in_process") == 0 and share("sixty") > 50 and .cpu_time_ns > 1e8'
}

# Runs a command in new namespaces where the workload is hidden/program, and outside is not.
contained() {
	# shellcheck disable=SC2016
	"${@:1:$#-1}" unshare --pid --fork --mount --mount-proc sh -c \
		'mount -t tmpfs none hidden && cp $0/shares hidden/program && '"${*: -1}" "$WORK"
}

test_a_container_is_named_from_outside_and_inside() {
	runs_in_the_guest
	needs unshare
	load_exact
	mkdir hidden
	cp "$WORK/lockstep" hidden/program
	contained record --user 'hidden/program 300; :'
	report --process program
	near 'from outside' 'share("sixty")' 60 3
	holds 'noted("hidden/program is not the file that ran")'

	contained 'ev5prof record -s time@0 --user hidden/program 300 2>/dev/null'
	report
	near 'from inside' 'share("sixty")' 60 3
	report --by process
	holds '.rows[0].process == "program" and .rows[0].pid < 10'

	# shellcheck disable=SC2016
	contained '(hidden/program 99999 & ev5prof record -s time@0 --user -d 400ms -p $! 2>/dev/null)'
	report
	holds 'share("sixty") > 40'
}

run_tests "$@"
