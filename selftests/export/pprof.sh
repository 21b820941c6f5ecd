#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The real pprof reads 'export -f pprof'.

# shellcheck source=selftests/export/lib.sh
. "$(dirname "$0")/lib.sh"

pprof() {
	command pprof -nodefraction=0 "$@" ev5prof.pb.gz >pprof.txt 2>pprof.log
	is_empty pprof.log
}

# top COLUMN [OPTION...]: "COUNT NAME" lines, of the samples in (1) or below (4) each function.
top() {
	pprof -top -sample_index=0 "${@:2}"
	sed -nE 's/ \((partial-)?inline\)$//; s/^ *([0-9]+) +([0-9.]+%) +([0-9.]+%) +([0-9]+) +[0-9.]+%  /'"\\$1 /p" \
		pprof.txt | by_name
}

agrees_with_report() {
	reported "$@" >wanted
	top 1 | diff wanted -
	has "of $(value .samples) total" pprof.txt
	pprof -top -unit ns
	has "of $(value .sampled_ns)ns total" pprof.txt
	echo "$(value .samples) samples, and the same count in each of $(wc -l <wanted) functions"
}

test_totals_and_functions_are_the_reports() {
	local name

	for name in crowd counted awkward; do
		use $name
		export_as pprof
		agrees_with_report
	done
	top 4 | diff - <(value '.rows[] | "\(.total_samples) \(.symbol)"' | by_name)
}

test_lines_inlined_functions_and_demangled_names() {
	use lines
	export_as pprof --inline
	agrees_with_report --inline
	top 4 >below
	has ' shapes::circle::area\(int\)$' below
	has ' inlined$' wanted
	report "${INPUTS[@]}" --by line
	top 1 -lines >seen
	has "^$(value '.rows[0] | "\(.samples) outer /.*/\(.line)"')$" seen
	pprof -list 'outer'
	has '[0-9]ms .*three quarters' pprof.txt
}

test_mappings_have_build_ids_and_lead_to_the_code() {
	use counted
	export_as pprof
	pprof -top
	has '^File: shares$' pprof.txt
	has "^Build ID: $(readelf -n "$WORK/shares" | awk '/Build ID/ { print $3 }')$" pprof.txt
	report "${INPUTS[@]}" --by address --symbol sixty
	# This pprof gives up on a file if the first address that it tries there is another file's.
	pprof -sample_index=0 -show sixty -disasm sixty
	has "^ +$(value '.rows[0] | "\(.samples) +\(.samples) +\(.address[2:])"'): " pprof.txt
}

test_each_source_is_a_sample_type_and_a_synthetic_one_says_so() {
	use sources
	export_as pprof
	pprof -raw
	has '^samples/count cpu/nanoseconds\[dflt\] load_instructions_synthetic/count$' pprof.txt
	report "${INPUTS[@]}" -s load-instructions
	pprof -top -sample_index=load_instructions_synthetic
	has "of $(value .events) total" pprof.txt
	pprof -comments
	has 'load-instructions is synthetic' pprof.txt
}

test_labels_choose_hosts_processes_and_threads() {
	use north south
	export_as pprof
	same "$(top 1 -tagfocus host=south | xargs)" '20 south0 21 south1 22 south2'
	use crowd
	export_as pprof
	top 1 -tagfocus thread=hand-1 | diff - <(reported --thread hand-1)
	top 1 -tagfocus process=loader | diff - <(reported --process loader)
	holds 'share("in_first") > 0'
}

run_tests "$@"
