#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Exact totals, against workloads whose events are known and against perf stat. Needs root.

# shellcheck disable=SC2016

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

USER_ID=1000
# shellcheck disable=SC2089
JQ_HELP+='def of($name): some(.sources[] | select(.source == $name))[0];
	def faults: of("perf:page-faults");
	def about($wanted; $slack): . * 1 >= $wanted and . <= $wanted + $slack;'
# What a start costs, in page faults.
START=600

# count OPTION... COMMAND...
count() {
	needs_module
	ev5prof stat --json -o report.json "$@"
}

unload() {
	needs_module
	guest sh -c '[ ! -d /sys/module/ev5prof ] || rmmod ev5prof'
}

# as_user PARANOID OPTION... COMMAND...: counts while the kernel has that setting.
as_user() {
	needs_module
	guest sh -c 'setting=/proc/sys/kernel/perf_event_paranoid; before=$(cat $setting); echo $0 >$setting
		"$@"; status=$?; echo $before >$setting; exit $status' "$1" \
		"$WORK/as-user" $USER_ID ev5prof stat --json -o - "${@:2}" >report.json
}

needs_cycles() {
	needs_module
	guest sh -c 'ls -d /sys/bus/event_source/devices/armv8*' >/dev/null 2>&1 || skip "needs arm64's PMU"
	needs_icount
}

# Sets PERF to the words that run it in the guest.
find_perf() {
	local folder

	PERF=("${PERF:-perf}")
	[ "${EV5PROF_FOREIGN:-}" = 1 ] || { needs "${PERF[0]}" && return; }
	[ -n "${EV5PROF_GUEST:-}" ] || skip "needs the host to fetch perf"
	folder=$("$SELFTESTS/vm/arm64-perf")
	mkdir libraries
	cp -a "$folder"/{,usr/}lib/aarch64-linux-gnu/*.so* "$folder/usr/bin/perf" libraries
	PERF=(env LD_LIBRARY_PATH=libraries libraries/perf)
}

# agrees_with_perf EVENT COMMAND...: within 1%, while another program works and forks without pause.
agrees_with_perf() {
	local beside='"$0" processes 1000000 2 & "$@"; status=$?; kill $!; exit $status' run theirs

	# The kernel's own work adds to a run now and then, so each tool's least counts.
	for run in 1 2 3; do
		guest sh -c "$beside" "$WORK/family" "${PERF[@]}" stat -x, -o theirs.$run -e "$1" -- env -i "${@:2}"
		guest sh -c "$beside" "$WORK/family" ev5prof stat --json -o ours.$run -s "$1" -- env -i "${@:2}"
	done
	theirs=$(awk -F, '/^[0-9]/ { print $1 }' theirs.? | sort -n | sed -n 1p)
	jq -s 'min_by(.sources[0].events)' ours.? >report.json
	echo "$1: $(value '.sources[0].events'), and by perf $theirs"
	holds ".sources[0] | .exact and (.events / $theirs - 1 | fabs) < 0.01"
	# The bystander has had its share of the only CPU.
	figure holds '.elapsed_ns > 1.3 * (.user_ns + .system_ns) or '"$(guest nproc)"' > 1'
}

test_page_faults_agree_with_perf_beside_a_bystander() {
	unload
	find_perf
	agrees_with_perf page-faults "$WORK/faulter" 2000
	holds "faults.events | about(8000; $START)"
}

test_cycles_agree_with_perf_beside_a_bystander() {
	needs_cycles
	find_perf
	agrees_with_perf cycles "$WORK/family" processes 3 30
	holds '.sources[0].events | about(9e7; 9e6)'
}

# Whatever watching an exec costs shows most in programs that do nothing else.
test_tiny_programs_cost_what_they_do_under_perf() {
	local theirs

	needs_cycles
	find_perf
	guest "$WORK/family" child 0
	guest "${PERF[@]}" stat -x, -o theirs -e cycles -- env -i "$WORK/family" processes 30 0
	theirs=$(awk -F, '/^[0-9]/ { print $1 }' theirs)
	count -s cycles env -i "$WORK/family" processes 30 0
	near 'cycles, in percent of perf'"'s" ".sources[0].events / $theirs * 100" 100 3
}

test_the_usual_sources_are_those_that_the_machine_has() {
	load_exact
	count "$WORK/shares" 50
	holds 'all(.sources[]; .exact and (.synthetic | not))'
	holds 'any(.sources[]; .source == "total-cycles") != noted("no such counter: total-cycles")'
	figure holds '(of("time").events | about(5e7; 5e6)) and (.user_ns + .system_ns | about(5e7; 5e6))'
	holds '.user_ns > 2 * .system_ns and .elapsed_ns >= of("time").events and of("time").ratio_unit == "CPUs"'
}

test_repeats_give_the_mean_and_the_spread() {
	echo 1000 >pages
	count -r 3 -s page-faults sh -c 'read pages <pages; echo $((pages + 1000)) >pages; exec "$0" $pages' "$WORK/faulter"
	holds ".runs == 3 and (faults.events | about(8000; $START)) and (faults.spread.deviation | about(3900; 200))"
	holds "(faults.spread.least | about(4000; $START)) and (faults.spread.most | about(12000; $START))"
}

test_modes_add_up() {
	count -s page-faults,page-faults:u,page-faults:k,time:u "$WORK/faulter" 100
	holds '[.sources[].modes] == ["all", "user", "kernel", "all"]'
	holds '.sources | .[0].events == .[1].events + .[2].events and .[2].events > 0 and .[1].events > 400'
}

test_more_sources_than_counters_are_scaled_and_marked() {
	local ten

	needs_cycles
	count -s cycles,instructions "$WORK/shares" 100
	holds 'all(.sources[]; .exact and .counted_percent == 100 and (.ratio - 1 | fabs) < 0.02)'
	holds '[.sources[].ratio_unit] == ["GHz", "a cycle"]'
	ten=$(printf 'instructions,%.0s' {1..10})page-faults
	count -s "$ten" "$WORK/shares" 200
	holds 'all(.sources[:10][]; (.exact | not) and .counted_percent < 80 and .counted_events < 0.8 * .events)'
	holds 'all(.sources[:10][]; .events | about(1.9e8; 2.5e7)) and faults.exact'
	ev5prof stat -s "$ten" "$WORK/shares" 50 2>table
	has '^ *~[0-9,]+ +total-issues .* counted [0-9.]+% of the time$' table
}

test_a_running_process_brings_its_threads_and_descendants() {
	local target

	runs_in_the_guest
	mkfifo gate
	"$WORK/faulter" 1000 gate &
	target=$!
	await test -e ready
	# One count is the command of the other, so both have begun when the gate opens.
	count -s page-faults -p $target ev5prof stat --json -o thread.json -s page-faults -t $target \
		sh -c ': >gate; exec sleep 100' 2>/dev/null
	holds "faults | .exact and (.events | about(4000; $START))"
	await test -e thread.json
	holds "faults | .exact and (.events | about(2000; $START))" thread.json
	wait
	refuses 1 "there is no process $target" ev5prof stat -p $target
}

test_a_cgroup_and_the_whole_machine() {
	local group=/sys/fs/cgroup/ev5prof-stat
	local work='$0 500; echo $$ >$1/below/cgroup.procs; exec $0 1000'

	needs_module
	guest mkdir -p $group/below || skip "needs cgroup v2"
	# Until some controller is enabled, the kernel does not enable perf's either.
	guest sh -c 'echo +pids >/sys/fs/cgroup/cgroup.subtree_control'
	count -s page-faults --cgroup $group sh -c "$work" "$WORK/faulter" $group
	holds "faults | .exact and (.events | about(4000; $START))"
	count -s page-faults,time -a sh -c "$work" "$WORK/faulter" $group
	guest rmdir $group/below $group
	holds "all(.sources[]; .exact) and faults.events >= 6000 and (of(\"time\").ratio / $(guest nproc) | about(0.99; 0.1))"
	refuses 1 '/proc is no cgroup' ev5prof stat --cgroup /proc true
}

test_a_set_id_program_marks_the_totals() {
	runs_in_the_guest
	chmod 755 .
	install -o 2000 -m 4755 "$WORK/faulter" set-id
	count -s page-faults sh -c './set-id 1; "$0" 1000' "$WORK/faulter"
	holds 'faults.incomplete and (faults.exact | not) and faults.events > 4000 and noted("so set-id went uncounted")'
	as_user 2 -s page-faults sh -c './set-id 1; ./set-id 1'
	holds 'faults.incomplete and noted("set-id and 1 more")'
	ev5prof stat -s page-faults ./set-id 1000 2>table
	has '^ *>=[0-9]+ +perf:page-faults .* incomplete$' table
	install -o 2000 -m 4755 /bin/sleep .
	count -s page-faults sh -c './sleep 60 & echo $! >pid; until grep -q "^Uid:.*2000" /proc/$!/status; do :; done; sleep 0.1'
	kill "$(<pid)"
	holds 'faults.incomplete and noted("so sleep went uncounted")'
	while :; do ./set-id 1; done &
	count -s page-faults "$WORK/faulter" 1000
	holds 'faults.exact and .notes == []'
	count -s page-faults -p $! -d 500ms
	holds 'faults.incomplete and noted("set-id")'
}

test_a_user_gets_user_mode_and_is_told_so() {
	as_user 2 "$WORK/faulter" 1000
	holds "faults | .modes == \"user\" and .method == \"counter\" and (.events | about(4000; $START))"
	holds 'of("perf:context-switches") | .method == "accounts" and .events > 0'
	holds 'of("time").modes == "all" and noted("paranoid is 2: perf:cpu-migrations")'
	refuses 1 'cannot count perf:page-faults, since kernel.perf_event_paranoid is 2' as_user 2 -s page-faults:k true
	refuses 1 'only a command can be counted' as_user 2 -a true
	refuses 1 'no permission to count the target' as_user 2 -p 1 true
}

test_without_perf_there_are_the_accounts() {
	as_user 3 "$WORK/faulter" 1000
	[ "$(value faults.method)" != counter ] || skip "needs a kernel that refuses perf's events to users, as Debian's do"
	holds "(faults.events | about(4000; $START)) and of(\"time\").events == .user_ns + .system_ns"
	holds 'all(.sources[]; .method == "accounts") and noted("paranoid is 3: perf:cpu-migrations, total-cycles")'
	refuses 1 "paranoid is 3: run as root, or have 'ev5prof record'" as_user 3 -s cycles true
	as_user 3 sh -c 'sleep 30 &'
	holds 'faults.incomplete and noted("left processes running")'
}

test_made_up_events_are_labelled_and_only_the_emulator_has_them() {
	load clock_mhz=1000
	ev5prof emu rates fp-operates=0.25 >/dev/null
	count -s time,fp-instructions "$WORK/shares" 5
	holds 'of("fp-instructions") | .synthetic and (.exact | not) and .ratio == null'
	holds '(of("fp-instructions").events - of("time").events / 4 | fabs) <= 1 and noted("is synthetic")'
	ev5prof stat -s fp-instructions true 2>table
	has '^ *~[0-9,]+ +fp-instructions +synthetic$' table
	load backend=pmu
	refuses 1 'fp-instructions is unavailable' ev5prof stat -s fp-instructions true
	unload
	refuses 1 'load the module with backend=pmu' ev5prof stat -s load-instructions true
}

run_tests "$@"
