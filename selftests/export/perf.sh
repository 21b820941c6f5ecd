#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The real perf reads 'export -f perf'.

# shellcheck source=selftests/export/lib.sh
. "$(dirname "$0")/lib.sh"

perf() {
	PERF_CONFIG=/dev/null command perf --buildid-dir "$PWD/cache" "$@"
}

# perf_report KEYS [OPTION...]: "COUNT KEY" lines. The whole output is left in a file.
perf_report() {
	perf report --stdio --no-children -g none -F "sample,$1" -s "$1" -t $'\t' "${@:2}" \
		>perf.txt 2>perf.log
	is_empty perf.log
	sed -nE '/^ *[0-9]/ { s/ *\t(\[[.k]\] )? */ /g; s/ +$//; p }' perf.txt | by_name
}

# Of the C library's aliases perf may choose another, and it names no code without a symbol.
own_code() {
	value '.rows[] | select(.object | test("^(libc|ld-linux|dash)") | not) |
		select(.symbol | test("[+]0x|@plt|^_init$") | not) | "\(.samples) \(.symbol)"' | by_name
}

agrees_with_report() {
	report "${INPUTS[@]}"
	own_code >wanted
	perf_report dso,sym | grep -vE '^[0-9]+ (libc|ld-linux|dash)| 0x[0-9a-f]+$|[+]0x|@plt| _init$' |
		cut -d ' ' -f 1,3- | by_name | diff wanted -
	same "$(awk '/^ *[0-9]/ { sum += $1 } END { print sum }' perf.txt)" "$(value .samples)"
	has "^# Event count \(approx.\): $(value .sampled_ns)$" perf.txt
	echo "$(value .samples) samples, and the same count in each of $(wc -l <wanted) functions"
}

test_totals_and_functions_survive_execs_unloads_and_generated_code() {
	use crowd
	export_as perf
	agrees_with_report
	for name in after_fork sixty in_first in_second 'LazyCompile:.jitted script.js:1'; do
		has "^[0-9]+ $name$" wanted
	done
	holds 'any(.rows[]; .object == "[kernel]" and .samples > 0)'
	report "${INPUTS[@]}" --by thread
	perf_report comm | diff - <(value '.rows[] | "\(.samples) \(.thread)"' | by_name)
}

test_counted_samples_keep_their_number() {
	use counted
	export_as perf
	agrees_with_report
	holds '.aggregated and .samples > 1000'
}

test_script_has_every_sample_in_order_with_its_stack() {
	use crowd
	export_as perf
	report "${INPUTS[@]}"
	perf script -F time 2>/dev/null | tr -d ' :' >moments
	sort -nc moments
	same "$(wc -l <moments)" "$(value .samples)"
	perf script -F comm,ip,sym 2>/dev/null |
		awk -v RS= '$3 == "thirty" && $5 == "middle" && $7 == "main"' >stacks
	same "$(grep -c thirty stacks)" "$(value 'rows("thirty")[0].samples')"
}

test_annotate_finds_the_hot_instructions() {
	use counted
	export_as perf
	perf annotate --stdio -n -s sixty >listing 2>/dev/null
	report "${INPUTS[@]}" --by address --symbol sixty
	awk '$1 ~ /^[1-9][0-9]*$/ && $2 == ":" { print $1, "0x" $3 }' listing | tr -d : | by_name |
		diff - <(value '.rows[] | "\(.samples) \(.address)"' | by_name)
	has ' nop$' listing
	perf buildid-list >ids
	has "^$(readelf -n "$WORK/shares" | awk '/Build ID/ { print $3 }') .*/shares$" ids
}

test_each_source_is_an_event_and_a_synthetic_one_says_so() {
	use sources
	export_as perf
	same "$(perf evlist | xargs)" 'time load-instructions-synthetic'
	export_as perf -s load-instructions
	report "${INPUTS[@]}" -s load-instructions
	perf_report sym >seen
	has "^$(value 'rows("sixty")[0].samples') sixty$" seen
	has "^# Event count \(approx.\): $(value .events)$" perf.txt
}

test_odd_frames_and_names_stay_what_they_are() {
	use awkward
	export_as perf -s time
	has 'perf takes the names in app from .*/perf.data.symbols' export.log
	perf_report sym | grep -v ' 0x\| 0000' |
		diff - <(reported -s time | grep -v ' \[ambiguous\]\| \[trace\]')
	has '^# Total Lost Samples: 7$' perf.txt
	same "$(perf_report dso | xargs)" '25 [ambiguous] 100 [anon] 270 [kernel] 15 [trace] 590 app'
	perf script -F ip,sym 2>/dev/null | grep -A 1 orphan >orphans
	same "$(grep -c '\[cut\]' orphans)" 60
}

test_merged_hosts_do_not_take_each_others_names() {
	use north south
	export_as perf
	same "$(perf_report comm,sym | xargs)" \
		'10 north north0 11 north north1 12 north north2 20 south south0 21 south south1 22 south south2'
}

test_an_older_export_keeps_its_names_when_the_next_is_made() {
	use north
	export_as perf
	use south
	export_as perf
	same "$(perf_report sym -i perf.data.old | xargs)" '10 north0 11 north1 12 north2'
}

test_a_pipe_gets_the_format_for_pipes() {
	use first
	export_as perf -o - | perf_report sym -i - | grep -E ' (forty|ten)$' |
		diff - <(reported -s time | grep -E ' (forty|ten)$')
	has "of event 'time'" perf.txt
	use north
	export_as perf -o - | perf_report dso -i - >seen
	has 'perf will have no names in sh' export.log
	has '^10 \[sh\]$' seen
}

# The first record follows a header of 16 bytes, and its attributes one of 8.
test_a_pipe_has_the_id_wherever_an_older_perf_looks_for_it() {
	use north
	export_as perf -o - | cat >piped
	same "$(od -An -v -tu8 -j $((24 + 112)) -N 32 piped | xargs)" '1 1 1 1'
}

test_an_export_reads_back_with_its_whole_stacks() {
	use lines
	export_as perf
	ev5prof export "${INPUTS[@]}" -f folded >wanted
	has ';main;outer ' wanted
	ev5prof export -i perf.data -f folded | diff wanted -
}

run_tests "$@"
