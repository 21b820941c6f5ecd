#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What real perfs have recorded, read with no module. PERF names the one, and the default is the distribution's.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/tool/witness.sh
. "$SELFTESTS/tool/witness.sh"

# shellcheck disable=SC2016
PERL='$seen{$_ * $_ % 5003} .= sprintf("%x", $_) for 1 .. 30000'

# perf_record OPTION... COMMAND...: into perf.data, with a cache of its own. Its ring holds a whole run, since
# the guest goes on while the host takes its time to write.
perf_record() {
	needs_native "$PERF"
	needs_icount
	export PERF_BUILDID_DIR=$PWD/cache
	guest "$PERF" --buildid-dir "$PERF_BUILDID_DIR" record -q -m 16M -o perf.data "$@" >recorded
}

# agrees_with_perf COMMAND...: each function has the samples that perf gives it.
agrees_with_perf() {
	local kallsyms=()

	perf_record -e cpu-clock -c 50000 -g -- "$@"
	# perf 7.3 may keep no list of the kernel's symbols, and then neither tool has them on the host.
	mapfile -t kallsyms < <(compgen -G 'cache/.build-id/*/*/kallsyms' || :)
	[ ${#kallsyms[@]} != 0 ] || perf_record -e cpu-clock:u -c 50000 -g -- "$@"
	perfs_rows
	report -i perf.data --idle
	list_aliases "${kallsyms[@]}"
	jq -f "$SELFTESTS/tool/equality.jq" --slurpfile perf perf.json --slurpfile addresses addresses.json \
		report.json >equality.json
	echo "$1: $(jq -c . equality.json)"
	holds '.samples > 500 and .samples == .perfs_samples and .equal > 20 and .unexplained == []' equality.json
}

test_the_counts_of_three_programs_are_perfs() {
	needs /usr/bin/python3 perl nm readelf
	# shellcheck disable=SC2016
	agrees_with_perf bash -c 'for ((i = 0; i < 4000; i++)); do text=${i//1/one}$((i * i)); done'
	agrees_with_perf perl -e "$PERL"
	agrees_with_perf /usr/bin/python3 -S -c 'import json; json.loads(json.dumps([{"id": i} for i in range(9000)]))'
}

test_the_running_kernel_names_its_functions() {
	perf_record -e cpu-clock -c 50000 -g -- "$WORK/calls" syscall 20000
	guest ev5prof report --json -i perf.data >report.json
	holds 'total("vfs_read") > 30'
}

has_the_shares() {
	holds '.complete and .lost == 0'
	near "the largest share" 'share("sixty")' 60 3
	near "the smallest share" 'share("ten")' 10 3
}

test_copies_of_stacks_are_unwound_from_a_compressed_file() {
	perf_record -z -e cpu-clock:u -c 200000 --call-graph dwarf,4096 -- "$WORK/shares-nofp" 200
	guest ev5prof report --json -i perf.data >report.json
	has_the_shares
	holds 'total("main") > 98 and total("_start") > 98'
}

test_a_pipe_with_a_frequency_is_read_as_it_comes() {
	perf_record -o - -e task-clock -F 5000 -g -- "$WORK/shares" 200
	guest sh -c 'cat recorded | ev5prof report --json -i -' >report.json
	has_the_shares
	near "the total of a caller's caller" 'total("main")' 40 3
}

test_a_file_with_no_build_id_is_used_elsewhere_only_if_it_is_named() {
	[ -n "${EV5PROF_GUEST:-}" ] || skip "needs two machines"
	perf_record -B --no-buildid-mmap -e cpu-clock:u -c 200000 -- "$WORK/shares" 200
	report -i perf.data
	holds 'share("sixty") == 0 and noted("shares is the file that ran, so it is not used; if it is, name it with --exe")'
	report -i perf.data --exe "$WORK/shares"
	has_the_shares
}

test_events_stay_apart() {
	perf_record --buildid-mmap -e cpu-clock/period=200000/ -e page-faults/period=1/ -- "$WORK/shares" 200
	report -i perf.data
	has_the_shares
	perfs_rows
	report -i perf.data -s page-faults
	holds ".samples > 20 and ([.sources[].kept] | add) == $(value 'map(.samples) | add' perf.json)"
}

test_a_deleted_program_is_found_in_perfs_cache_and_a_rebuilt_one_is_not_used() {
	cp "$WORK/shares" program
	perf_record -e cpu-clock:u -c 200000 -- ./program 200
	rm program
	cp "$WORK/calls" program
	report -i perf.data
	has_the_shares
	rm -r cache
	report -i perf.data
	holds '[.rows[] | select(.object == "program") | .symbol] | all(startswith("program+0x"))'
}

test_lost_samples_are_accounted_for() {
	# shellcheck disable=SC2016
	perf_record -B -m 1 -e cpu-clock:u -c 100000 -- sh -c 'kill -STOP $PPID; "$0" 100; kill -CONT $PPID; "$0" 20' "$WORK/shares"
	report -i perf.data
	holds '.lost > 500 and .taken == .kept + .lost'
	near "samples, kept or lost" .taken 1200 150
}

test_every_view_and_export_takes_it() {
	local format

	perf_record --buildid-mmap -e cpu-clock -c 200000 -g -- "$WORK/shares" 200
	ev5prof annotate -i perf.data sixty >listing
	has 'sixty' listing
	for format in folded html pprof gmon perf; do
		ev5prof export -i perf.data -f $format -o $format.out 2>/dev/null
		has_content $format.out
	done
	# perf's chain lacks the caller of a function that has no frame.
	has '^shares;.*;main;\[cut\];thirty [0-9]+$' folded.out
	report -i perf.out
	has_the_shares
	ev5prof diff --json perf.data perf.out >report.json
	holds 'all(.rows[]; .significant | not)'
	report -i perf.data -i perf.out --by process
	holds '.rows[0].process == "shares"'
}

test_a_cut_file_gives_the_start_of_the_whole() {
	perf_record --buildid-mmap -e cpu-clock:u -c 200000 -- "$WORK/shares" 200
	head -c -25000 perf.data >cut.data
	report -i cut.data
	holds '(.complete | not) and noted("is cut near") and .samples > 100 and .samples < 900 and share("sixty") > 40'
}

run_tests "$@"
