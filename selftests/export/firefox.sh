#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The Firefox Profiler's own code reads the export, and must agree with the report.

# shellcheck disable=SC2016

# shellcheck source=selftests/export/lib.sh
. "$(dirname "$0")/lib.sh"

export PROFILER_CLI_SESSION_DIR=sessions PROFILER_CLI_NO_SYMBOLICATE=1 PROFILER_CLI_LOAD_TIMEOUT_MS=120000

# ask WORD...: the profiler's answer goes to the assertions.
ask() {
	timeout 120 profiler-cli "$@" --session one --json >report.json
}

has_loaded() {
	ask status 2>/dev/null
}

close() {
	timeout 60 profiler-cli stop --all >/dev/null
}

# open FILE: the profiler gives its daemon only half a second to start, which then carries on by itself.
open() {
	needs micromamba
	PATH=$("$SELFTESTS/vm/profiler-cli"):$PATH
	PROFILER_CLI_SESSION_DIR=$PWD/sessions
	[ ! -d sessions ] || close
	trap close EXIT
	ask load "$1" 2>errors || { has 'did not become ready' errors && await has_loaded; }
}

opened() {
	export_as firefox
	open ev5prof.json.gz
}

# functions [OPTION...]: as "reported" gives them.
functions() {
	ask thread functions --limit 0 "$@"
	value '.functions[] | "\(.selfSamples) \(.name)"' | by_name
}

test_names_stay_text_and_each_kind_of_code_has_its_category() {
	use awkward
	opened
	has 'has one source, and this is time' export.log
	same "$(functions)" "$(reported)"
	ask thread samples
	holds '[.categoryBreakdown.categories[] | [.name, .samples]] == [["User", 605], ["Kernel", 270], ["JIT", 100], ["Other", 25]]'
	ask profile meta
	has '7 lost' report.json
	zcat ev5prof.json.gz >report.json
	holds '.libs[] | select(.name == "app") | .codeId == "0123456789abcdef" and .breakpadId == "67452301AB89EFCD00000000000000000"'
	holds '.shared.frameTable.address | unique == [-1]'
}

test_waits_have_their_state_their_waker_and_no_cpu_time() {
	use waits
	opened
	ask thread list
	holds '[.threads[] | [.name, .tid, .cpuMs]][:3] == [["holder", 100, 3919], ["client", 101, 2920], ["pool-0", 102, 0]]'
	holds '.totalThreadCount == 6 and .processCount == 1'
	ask thread samples --thread t-1
	holds '[.categoryBreakdown.categories[] | [.name, .samples]] == [["User", 2920], ["Runnable", 1000], ["Asleep", 80]]'
	ask thread markers --thread t-1
	holds '[.byType[].topMarkers[] | [.label, .start, .duration]] == [["runnable", 0, 1000], ["holder 100/100", 2000, 80]]'
	ask zoom push 2.0,2.0795
	same "$(functions --thread t-0)" '80 [asleep]'
	holds '.functions[] | select(.name == "flush_log").totalSamples == 80'
}

test_a_recording_keeps_its_threads_and_their_time() {
	use crowd
	opened
	ask thread list --limit 0
	mv report.json threads.json
	ev5prof script --json "${INPUTS[@]}" 2>/dev/null | jq -s 'group_by(.tid) | map(.[-1] + { ms: (map(.weight) | add / 1e6) })' >report.json
	same "$(value '.threads | sort_by(.tid)[] | "\(.pid) \(.tid) \(.name) \(.processName)"' threads.json)" \
		"$(value '.[] | "\(.pid) \(.tid) \(.thread) \(.command)"')"
	near 'CPU time' 'map(.ms) | add' "$(value '[.threads[].cpuMs] | add' threads.json)" 5
}

test_inlined_functions_and_their_lines() {
	local line

	use lines
	export_as firefox --inline -o plain.json
	open plain.json
	same "$(functions)" "$(reported --inline)"
	line=$(grep -n 'a quarter \*/$' "$SELFTESTS/workloads/lines.c" | tail -n 1 | cut -d: -f1)
	jq '.shared as $all | [range($all.frameTable.length) as $frame | $all.frameTable | map_values(arrays[$frame]) |
		.name = $all.stringArray[$all.funcTable.name[.func]] | select(.name == "inlined") |
		.file = $all.stringArray[$all.sources.filename[$all.funcTable.source[.func]]] |
		.offset = .address - $all.nativeSymbols.address[.nativeSymbol] |
		.symbol = $all.stringArray[$all.nativeSymbols.name[.nativeSymbol]]]' plain.json >report.json
	holds "all(.line == $line and .inlineDepth == 1 and .symbol == \"outer\" and (.file | endswith(\"/lines.c\")))"
	holds 'all(.offset >= 0 and .offset < 200)'
}

test_hosts_with_the_same_ids_stay_apart() {
	use north south
	opened
	ask thread list
	holds '.processCount == 2 and ([.threads[].tid] | sort) == ["7@north", "7@south"]'
}

test_an_aggregated_profile_has_its_counts_and_says_what_it_lacks() {
	INPUTS=("$SELFTESTS/data/format-1/aggregated.data")
	opened
	has 'samples have no times' export.log
	same "$(functions)" "$(reported)"
}

test_other_sources_and_uneven_weights() {
	local name

	use awkward
	export_as firefox -s loads -o report.json
	holds '.threads[0] | .processName == "app [synthetic]" and (.samples | .length == 40 and (has("threadCPUDelta") | not))'
	use first plain
	export_as firefox -o merged.json
	report "${INPUTS[@]}"
	holds '.threads | all(.samples | .weightType == "tracing-ms" and .time == (.time | sort))' merged.json
	same "$(value '[.threads[].samples.length] | add' merged.json)" "$(value .samples)"
	for name in plain stacks values zoom cut; do
		ev5prof export -f firefox -o - "$SELFTESTS/data/format-1/$name.data" >report.json 2>/dev/null
		holds "[.threads[].samples.weight[]] | add == $(value .samples "$SELFTESTS/data/format-1/$name.report.json")"
	done
	refuses 1 'no sample of time to export' ev5prof export -f firefox "$PROFILES/empty.data"
}

test_a_reader_of_perf_script_takes_our_script() {
	use lines
	ev5prof script "${INPUTS[@]}" >script.txt 2>/dev/null
	open script.txt
	same "$(functions | grep ' outer$')" "$(reported | grep ' outer$')"
}

run_tests "$@"
