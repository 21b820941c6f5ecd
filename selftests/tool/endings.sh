#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# No end of a recording or of a collector loses its samples, or hides what became of its command.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

# saved LOG: the file that it names has samples.
saved() {
	has 'stopped; (its|the) samples are in /.*/ev5prof-[0-9]{8}T[0-9]{6}Z\.data$' "$1"
	report --idle -i "$(sed -n '$s/.* are in //p' "$1")"
	holds '.complete and .samples > 0'
	rm ev5prof-*.data
}

test_each_end_of_a_collector_saves_its_counts_and_says_where() {
	local signal

	runs_in_the_guest
	load
	collect --user
	"${MANY_INTERVALS[@]}"
	ev5prof collector stop 2>log
	saved log
	for signal in TERM HUP force; do
		collect --user
		"${MANY_INTERVALS[@]}"
		if [ $signal = force ]; then ev5prof stop --force time; else kill -$signal $COLLECTOR; fi
		wait $COLLECTOR
		saved collector.log
	done
}

test_a_collector_discards_only_when_it_is_told_to() {
	runs_in_the_guest
	load
	collect --user -o unwanted.data
	"${MANY_INTERVALS[@]}"
	ev5prof collector stop --discard 2>log
	has 'stopped; [1-9][0-9]* samples are discarded' log
	collect --user --discard
	kill $COLLECTOR
	wait $COLLECTOR
	same "$(echo *)" 'collector.log log'
}

test_a_collector_saves_elsewhere_what_its_place_does_not_take() {
	runs_in_the_guest
	load
	mkdir gone
	collect --user -o gone/last.data
	"${MANY_INTERVALS[@]}"
	rmdir gone
	refuses 1 "cannot write .*its last [1-9][0-9]* samples are in /(var/tmp|dev/shm)/.* instead" ev5prof collector stop
	! wait $COLLECTOR || fail "it has not told of the failure"
	report -i "$(sed 's/.* are in \(.*\) instead/\1/' stderr)"
	holds '.complete and share("sixty") > 0'
}

test_a_profile_goes_through_a_link_and_into_a_pipe() {
	runs_in_the_guest
	load
	ln -s real link
	ev5prof record --user -o link true 2>log
	same "$(readlink link) $(stat -c %a real)" 'real 600'
	ev5prof record --user -o /dev/stdout echo output 2>log | ev5prof report --json -i - >report.json
	holds '.complete and .command == "echo output"'
	has '^output$' log
	[ -L /dev/stdout ]
	ev5prof record --user -o - true 2>log | ev5prof report --json -i - >report.json
	holds '.complete'
}

test_a_signal_ends_the_wait_for_a_reader_that_has_stalled() {
	local status=0

	runs_in_the_guest
	load
	mkfifo pipe
	exec 3<>pipe
	ev5prof record -a -o pipe 2>log &
	await is_running time
	dd if=/dev/zero of=pipe oflag=nonblock bs=4k 2>/dev/null || :
	kill $!
	await grep -q 'cannot write' log
	wait $! || status=$?
	same $status 1
	has 'cannot write pipe: .*timed out' log
}

test_the_end_of_the_duration_and_children_left_behind_are_told() {
	load
	ev5prof record --user -d 200ms sleep 600 2>log
	has '-d ended the command after 200 ms' log
	ev5prof record --user sh -c 'sleep 3 >/dev/null 2>&1 &' 2>log
	has 'has left .* running' log
	report
	holds 'noted("has left")'
}

test_ctrl_c_reaches_a_command_with_its_own_process_group() {
	runs_in_the_guest
	needs script timeout
	load
	{
		await test -e began
		printf '\003'
		await grep -q next: typescript
	} | script -qfc "exec ev5prof record --user -- timeout 600 bash -c \
		'trap \"echo >>signals; sleep 1; exit\" INT; : >began; while :; do sleep 0.1; done'" >/dev/null || :
	has_content signals
	report
	holds '.complete'
}

run_tests "$@"
