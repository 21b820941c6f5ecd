#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What needs no module and no root, and so runs on the host.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

test_conformance_scripts_give_their_expected_output() {
	local script count=0

	for script in "$SELFTESTS"/conformance/*.script; do
		ev5prof emu run "$script" | diff - "${script%.script}.expected"
		count=$((count + 1))
	done
	same $count 8
}

test_a_script_comes_from_standard_input_and_a_bad_line_is_named() {
	same "$(printf 'WRITE,0x10b0,1,2\r\n' | ev5prof emu run -)" \
		'pmctr=0x00000000000010b0 mux1=1 mux2=2 requests=0x00000000 next=-'
	printf '\nwrite 8000\n' >script
	refuses 1 'line 2: write PMCTR in hexadecimal' ev5prof emu run script
	printf 'write 0x0 1 8\n' >script
	refuses 1 'line 1: a mux must be at most 7' ev5prof emu run script
}

test_wrong_usage_is_status_2() {
	refuses 2 "nearest: record" ev5prof recrod
	refuses 2 'nothing to record' ev5prof record
	refuses 2 '--frob is no option' ev5prof record --frob true
	refuses 2 '-x is no option' ev5prof report -x
	refuses 2 '-o needs a value' ev5prof record -o
	refuses 2 'one target' ev5prof record -a -p 1
	refuses 2 'exclude each other' ev5prof record --user --kernel true
	refuses 2 'nearest: time' ev5prof query tiem
	refuses 2 'no interval of time' ev5prof set time soon
	refuses 2 'an argument is missing' ev5prof set time
	refuses 2 'symbol, object, line' ev5prof report --by colour
	refuses 2 'name a format' ev5prof export
	refuses 2 'folded, pprof, perf, gmon, html or firefox' ev5prof export -f svg
	refuses 2 'an argument is missing' ev5prof diff one
	refuses 2 'without -i' ev5prof diff -i one other
	refuses 2 'takes a percentage' ev5prof diff one other --fail-above -5
	refuses 2 'takes a percentage' ev5prof diff one other --fail-above 5x
	refuses 2 'read, write' ev5prof emu frob
}

test_wrong_usage_of_stat() {
	refuses 2 'nothing to count' ev5prof stat
	refuses 2 'nearest: page-faults' ev5prof stat -s page-fault true
	refuses 2 'more than' ev5prof stat -r 0 true
	refuses 2 'needs runs that end' ev5prof stat -r 2 -a
	refuses 2 'one target' ev5prof stat -a -p 1
	refuses 2 'exclude each other' ev5prof stat --kernel -s page-faults:u true
	refuses 2 'occur only in the kernel' ev5prof stat -s cs:u true
	refuses 2 '64 sources at most' ev5prof stat -s "$(printf 'time,%.0s' {1..64})time" true
	refuses 2 "-x is perf's option: write --json" ev5prof stat -x, true
	refuses 1 'pipeline-frozen is unsupported' ev5prof stat -s pipeline-frozen true
	refuses 1 "cannot run 'absent'" ev5prof stat absent
}

# These hold whether or not this machine lets perf count.
test_stat_passes_on_its_commands_input_output_status_and_limits() {
	local status=0

	echo in | ev5prof stat -s time sh -c 'cat; exit 7' >out 2>table || status=$?
	same "$status $(cat out)" '7 in'
	has '^Elapsed +[0-9.]+ [mu]?s$' table
	has '^ *[0-9.]+ [mu]?s +time +[0-9.]+ CPUs' table
	ev5prof stat --json -o - echo aside >report.json 2>out
	same "$(cat out)" aside
	holds '.command == "echo aside" and .sources[0].source == "time" and all(.sources[]; .events >= 0)'
	ulimit -Sn 200
	ev5prof stat -r 2 -o table sh -c 'ulimit -n; grep ^Sig[BI] /proc/self/status; ls /proc/self/fd' >out
	same "$(cat out)" "$(for _ in 1 2; do sh -c 'ulimit -n; grep ^Sig[BI] /proc/self/status; ls /proc/self/fd'; done)"
}

test_stat_checks_its_file_before_it_runs_anything() {
	cp "$SELFTESTS/data/format-1/plain.data" profile
	refuses 1 'is a profile itself' ev5prof stat -o profile touch ran
	refuses 1 'cannot write absent/file' ev5prof stat -o absent/file touch ran
	same "$(echo ./*)" './profile ./stderr ./stdout'
}

test_stat_keeps_only_whole_runs_and_the_first_failure() {
	local status=0

	# shellcheck disable=SC2016
	ev5prof stat -r 3 --json sh -c 'echo >>runs; exit $(($(wc -l <runs) - 1))' 2>report.json || status=$?
	same $status 1
	holds '.runs == 3 and noted("failed in 2 of 3 runs")'
	# shellcheck disable=SC2016
	ev5prof stat -r 9 --json sh -c 'echo >>runs; [ $(wc -l <runs) -lt 6 ] || { kill $PPID; exec sleep 60; }' \
		2>report.json || status=$?
	same $status 143
	holds '.runs == 2 and noted("after 2 of 9")'
	printf '#!/bin/sh\nrm once\n' >once
	chmod +x once
	ev5prof stat -r 3 --json ./once 2>report.json || status=$?
	same $status 1
	holds '.runs == 1 and noted("after 1 of 3: cannot run")'
	ev5prof stat -d 10ms --json sleep 60 2>report.json
	holds '.elapsed_ns >= 1e7 and .elapsed_ns < 5e10 and noted("SIGTERM")'
}

test_habits_from_perf_name_their_equivalent() {
	refuses 2 "perf's command: .*export -f html" ev5prof flamegraph
	refuses 2 "-F is perf's option: .*--json" ev5prof script -F comm
	refuses 2 "-m is perf's option: write --ring SIZE" ev5prof record -m 8 true
	refuses 2 'write --max-depth' ev5prof record --max-stack=8 true
	refuses 2 '--tree and --inverted .* --calls callers and callees' ev5prof report -g
	refuses 2 'write --object' ev5prof report --dsos libc.so.6
	refuses 2 'write --by object' ev5prof report --sort dso
	refuses 2 'takes fp or dwarf' ev5prof record --call-graph lbr true
	refuses 2 '-F is for time' ev5prof record -F 99 -e cycles true
}

test_what_may_mean_two_things_is_refused() {
	refuses 2 "'-g dwarf' is ambiguous" ev5prof record -g dwarf true
	refuses 2 'time@99Hz for a frequency' ev5prof record -s time@99 true
	refuses 2 '-c 100000 is ambiguous for time' ev5prof record -c 100000 true
	refuses 2 'hold for a whole recording' ev5prof record -s time:u,cycles:k true
}

test_a_profile_may_be_named_without_its_option() {
	local stored=$SELFTESTS/data/format-1/stacks.data

	same "$(ev5prof report --stdio "$stored")" "$(ev5prof report -i "$stored")"
	same "$(ev5prof export -f folded "$stored")" "$(ev5prof export -f folded -i "$stored")"
}

test_script_has_every_sample_once_and_in_order() {
	local stored=$SELFTESTS/data/format-1

	ev5prof script --json "$stored/stacks.data" 2>notes | jq -s . >report.json
	has 'total-issues is synthetic' notes
	holds '[.[].time_ns] | . == sort and length == 759 + 249'
	holds 'all(.[]; .pid == 150 and .tid == 150 and .cpu == 0 and .weight == (if .synthetic then 655360 else 262144 end))'
	value '.[] | select(.source == "time") | [.command, (.stack | reverse[].symbol)] | join(";")' |
		LC_ALL=C sort | uniq -c | awk '{ print $2, $1 }' | diff - "$stored/stacks.folded"
	ev5prof script -s instructions --time 100ms-110ms "$stored/stacks.data" >text 2>notes
	only $'^(shares +150/150 +\\[000\\] +0\\.10[0-9]{4}: +655360 total-issues-synthetic:|\t +[0-9a-f]+ [a-z_]+\\+0x[0-9a-f]+ \\(.*/shares\\)|)$' text
	has 'synthetic:' text
}

test_script_reads_the_first_format_or_says_what_it_lacks() {
	local stored=$SELFTESTS/data/format-1 name

	for name in plain values cut; do
		ev5prof script "$stored/$name.data" >text 2>notes
		same "$(wc -l <text)" "$(value .samples "$stored/$name.report.json")"
	done
	has 'is cut after' notes
	refuses 1 'nor their times: record it .* without --aggregate' ev5prof script "$stored/aggregated.data"
	refuses 1 'nor their times' ev5prof script --json "$stored/zoom.data"
}

test_every_command_has_help() {
	local command

	for command in $(ev5prof --help | awk '/^  / { print $1 }'); do
		ev5prof "$command" --help >help
		has "^usage: ev5prof $command" help
	done
	same "$command" emu
}

test_the_version_names_the_abi_and_the_file_format() {
	same "$(ev5prof --version)" \
		"ev5prof $(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$SELFTESTS/../dkms.conf") (ABI 1, file format 1)"
	same "$(ev5prof help diff)" "$(ev5prof diff --help)"
}

test_what_is_no_profile_is_refused() {
	refuses 1 "cannot open ev5prof.data.*'ev5prof record'" ev5prof report
	refuses 1 'not an ev5prof profile' ev5prof report -i "$SUITE"
	refuses 1 'not an ev5prof profile' ev5prof export -f folded -i /dev/null
	refuses 1 'the folder . has no files from' ev5prof report -i .
	refuses 1 'no copy of /dev/ev5prof' ev5prof dump "$SUITE"
}

run_tests "$@"
