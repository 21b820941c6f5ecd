#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A collector that nobody watches. Under --icount its deadlines pass in no time.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

SOCKET=/run/ev5prof/collector

begin() {
	runs_in_the_guest
	load_exact
}

# within SECONDS COMMAND...: passes its status on.
within() {
	local began=${EPOCHREALTIME/./} status=0

	"${@:2}" || status=$?
	[ $((${EPOCHREALTIME/./} - began)) -le $(($1 * 1000000)) ] || fail "too slow: ${*:2}"
	return $status
}

shows() {
	ask status || :
	jq -e "$1" status.json >/dev/null
}

# python SCRIPT: with a function that connects to the collector.
python() {
	/usr/bin/python3 -Sc "import socket, time
def call():
    end = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    end.connect('$SOCKET')
    return end
$1"
}

test_programs_are_let_go_within_ten_seconds_of_their_end_and_keep_their_names() {
	begin
	mkdir mount
	mount -t tmpfs mount mount
	cp "$WORK/shares" mount/deleted
	cp "$WORK/slowed" mount/kept
	collect --user
	mount/deleted 100
	mount/kept 10
	rm mount/deleted
	sleep 10
	umount mount
	ask save
	report --process deleted
	near sixty 'share("sixty")' 60 15
}

test_a_record_of_more_programs_and_jit_maps_than_descriptors_names_them_all() {
	begin
	[ -e "$WORK/churn" ] || skip "needs its programs, which are for x86-64"
	ulimit -n 64
	record --user -g "$WORK/churn" "$WORK/brief" 300 10
	report --process brief --by line
	near named 'share("briefly") + share("jitted") + share("begin") + share("spin") + share("run_jitted")' 100 1
	holds 'share("jitted") > 8 and (noted("kptr") | not)'
}

test_it_answers_with_no_descriptor_left() {
	begin
	needs prlimit
	collect --user -o last.data
	prlimit --pid $COLLECTOR --nofile="$(find "/proc/$COLLECTOR/fd" -type l -lname '/' -printf '%f\n' | sort -n | awk 'END { print $1 + 1 }'):"
	within 1 ask status
	within 1 ask status
	prlimit --pid $COLLECTOR --nofile=1024:
	ask stop
}

test_silent_callers_delay_nobody() {
	begin
	needs /usr/bin/python3
	collect --user --discard
	python "ends = [call() for _ in range(20)]; open('calling', 'w'); time.sleep(600)" &
	await test -e calling
	within 1 ask status
	sleep 6
	shows '.bounds.callers.used == 1'
}

test_a_caller_gives_up_and_its_request_goes_with_it() {
	begin
	collect --user --discard
	"$WORK/shares" 100
	kill -STOP $COLLECTOR
	! timeout 2 ev5prof collector save --reset unwanted.data || fail "it was answered"
	within 31 refuses 1 'has not answered within 30 s' ev5prof collector reset
	kill -CONT $COLLECTOR
	ask status
	holds '.samples > 5 and .handed_over == 0 and .discarded == 0' status.json
}

test_a_pipe_that_is_not_read_takes_no_samples_away() {
	begin
	mkfifo pipe
	collect --user -o pipe
	"$WORK/shares" 100
	exec 3<>pipe
	dd if=/dev/zero of=pipe oflag=nonblock bs=4k 2>/dev/null || :
	ev5prof collector save --reset pipe 2>log 3>&- &
	sleep 2
	within 1 ask status
	! wait $! || fail "the save has succeeded"
	has 'did not take the samples in time; the counts are kept' log
	exec 3>&-
	kill $COLLECTOR
	! within 30 wait $COLLECTOR || fail "it has not told of the failure"
	report -i "$(sed -n 's/.* are in \(.*\) instead/\1/p' collector.log)"
	holds 'share("sixty") > 0'
}

test_a_log_that_is_not_read_stops_neither_a_collector_nor_a_signal() {
	begin
	mkfifo log unread
	exec 3<>log
	dd if=/dev/zero of=log oflag=nonblock bs=4k 2>/dev/null || :
	ev5prof collector start --foreground --user --every 1s --dir series --exec false 2>log &
	await has_files 3 series '*.ev5prof'
	kill $!
	within 30 wait $!
	ev5prof record --user -a 2>log &
	await is_running time
	kill $!
	within 30 wait $!
	ev5prof record --user -a -o unread 2>/dev/null &
	sleep 1
	kill $!
	! within 2 wait $! || fail "it has written to nobody"
}

test_a_hung_command_stops_neither_the_series_nor_a_stop() {
	begin
	# shellcheck disable=SC2016
	collect --user --every 1s --dir series --exec-timeout 4s --exec 'sleep 600 & echo $! >>sleepers; wait'
	await has_files 8 series '*.ev5prof'
	shows '.backlog >= 7 and .bounds.children.used <= 2 and (.last_error | contains("was late"))'
	within 30 ask stop
	sleep 1
	while read -r sleeper; do
		[ ! -e "/proc/$sleeper/exe" ] || fail "process $sleeper is left"
	done <sleepers
}

test_failed_commands_are_tried_again_in_order_and_make_it_unhealthy() {
	local status=0

	begin
	# shellcheck disable=SC2016
	set -- --user --every 1s --dir series --exec 'test -e up || exit 1; rm reject 2>/dev/null && exit 65; echo "${1##*/}" >>sent'
	collect "$@"
	await shows '.backlog >= 3'
	ev5prof collector status >out || status=$?
	same $status 3
	has "^UNHEALTHY +--exec's command fails" out
	has '^Command +done with 0 files; [0-9]+ wait' out
	has '^Bounds +memory .* of 256 MiB, disk .* of 1 GiB, descriptors [0-9]+ of [0-9]+, children . of 8, callers 1 of' out
	ask stop
	touch up reject
	collect "$@"
	await shows '.backlog == 0 and .healthy and .sent > 0'
	ask stop
	holds '.never_sent == 1 and .backlog == 0' status.json
	same "$(cat sent)" "$(find series -name '*.ev5prof' -printf '%f\n' | sort | tail -n +2)"
}

test_the_budget_holds_when_pprof_files_fail() {
	begin
	mkdir series
	collect --user --every 1s --dir series --format pprof --keep 1
	await has_files 1 series '*.pb.gz'
	# A child then finds no file in memory by its number.
	mount -t tmpfs hidden /proc
	sleep 4
	shows '.last_error | contains("cannot open /proc")'
	ask pause
	sleep 3
	# Only now, or a last period could succeed and keep the budget for the others.
	umount /proc
	same "$(find series -name '*Z.*' | wc -l)" 1
}

test_a_stop_on_a_full_disk_saves_elsewhere_or_tells_the_loss() {
	begin
	mkdir disk
	mount -t tmpfs -o size=64k disk disk
	trap 'end_jobs; umount -l /var/tmp /dev/shm disk' EXIT
	mount --bind disk /var/tmp
	mount --bind disk /dev/shm
	collect --user --dir disk/series
	cat /dev/zero >disk/filler 2>/dev/null || :
	"$WORK/shares" 100
	within 30 refuses 1 'No space left.*its last [1-9][0-9]* samples are lost' ev5prof collector stop
	! wait $COLLECTOR || fail "it has not told of the failure"
}

test_removed_folders_are_made_again_and_let_no_second_collector_in() {
	begin
	collect --user --every 1s --dir series
	kill -STOP $COLLECTOR
	rm -r series "${SOCKET%/*}"
	refuses 1 'already running' ev5prof collector start
	kill -CONT $COLLECTOR
	await has_files 1 series '*.ev5prof'
	await shows .healthy
}

test_memory_is_bounded_by_a_counted_loss_or_by_an_early_file() {
	begin
	collect -s time@0 --stacks fp --memory 128k
	"$WORK/swarm" 2000 100
	sleep 3
	"$WORK/shares" 10
	await shows '(.healthy | not) and .lost > 0 and (.problems[0] | contains("is full"))'
	ask save --reset
	report
	holds 'noted("was full") and .taken == .kept + .lost'
	ask stop --discard
	collect -s time@0 --stacks fp --memory 128k --dir series --every 1h
	"$WORK/swarm" 2000 100
	await has_files 1 series '*.ev5prof'
}

test_samples_have_the_cgroup_of_their_moment() {
	local root=/sys/fs/cgroup id

	begin
	id=$(printf '%064d' 7)
	mkdir $root/old.service || skip "needs cgroup v2"
	# Until some controller is enabled, as any init does, the kernel tells of no new cgroups.
	echo +pids >$root/cgroup.subtree_control
	collect --user -s time@0
	mkdir "$root/docker-$id.scope"
	# shellcheck disable=SC2016
	sh -c 'echo $$ >$1/cgroup.procs; "$0" 30; echo $$ >$2/cgroup.procs; exec "$0" 90' \
		"$WORK/shares" $root/old.service "$root/docker-$id.scope"
	rmdir $root/old.service "$root/docker-$id.scope"
	ask save
	report --by cgroup --process shares
	holds "[.rows[] | .container // .unit] == [\"$id\", \"old.service\"]"
	near "the container's share" '.rows[0].percent' 75 3
	report --cgroup old.service
	near "the unit's samples of sixty" 'rows("sixty")[0].samples' 275 30
	record --user true
	refuses 1 'no cgroups: record it with --all-cgroups' ev5prof report --by cgroup
}

test_the_watchdog_hears_from_it_only_while_its_loop_turns() {
	begin
	needs /usr/bin/python3
	python "end = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); end.bind('notify')
while True: print(end.recv(99).decode(), flush=True)" >>heard &
	await test -S notify
	# shellcheck disable=SC2016
	NOTIFY_SOCKET=$PWD/notify collect --user --every 1s --dir series --exec 'echo "socket $NOTIFY_SOCKET" >environment'
	sleep 3
	same "$(uniq heard | xargs) $(xargs <environment)" 'READY=1 WATCHDOG=1 socket'
	kill -STOP $COLLECTOR
	sleep 1
	: >heard
	sleep 3
	is_empty heard
	kill -CONT $COLLECTOR
	ask stop
	await grep -q STOPPING=1 heard
}

run_tests "$@"
