#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Interpreters and JITs. Each program spends 60, 30 and 10 parts of its time in functions of those names.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

# has_the_shares PATTERN: of stacks that have that before the function's name. They must be whole.
has_the_shares() {
	ev5prof export -f folded >stacks 2>/dev/null
	BEFORE=$1 awk 'BEGIN { split("sixty thirty ten", names) }
		{
			for (i in names)
				if ($0 ~ ENVIRON["BEFORE"] names[i] "[^a-z]") {
					counts[i] += $NF
					all += $NF
					cut += /\[cut\]/ ? $NF : 0
				}
		}
		END { printf "{ \"all\": %d, \"shares\": [%f, %f, %f], \"cut\": %f }", all,
			100 * counts[1] / all, 100 * counts[2] / all, 100 * counts[3] / all, 100 * cut / all }' stacks >report.json
	holds '.all > 2000'
	near sixty '.shares[0]' 60 3
	near thirty '.shares[1]' 30 3
	near ten '.shares[2]' 10 3
	near "percent cut" .cut 0 1
}

record_runtime() {
	ev5prof record --user -g -s time@200us --ring 16m "$@" >/dev/null 2>record.log || fail "$(cat record.log)"
}

test_a_jitdump_tells_code_at_one_address_apart_and_has_lines_and_frames() {
	builds gcc
	gcc -O2 "$KINDS/dumper.c" -o program
	record_runtime ./program prompt
	stacks_near '_start;.*;main;run;early [0-9]+$' 80 0.5
	stacks_near '_start;.*;main;run;later [0-9]+$' 20 0.5
	report --by line
	holds '[.rows[:2][].line] == ["made.js:11", "made.js:22"]'
}

test_a_jitdump_that_comes_late_gives_no_wrong_name() {
	builds gcc
	gcc -O2 "$KINDS/dumper.c" -o program
	record --user ./program late
	report
	near "the first" 'share("early")' 70 10.1
	near "the second" 'share("later")' 10 10.1
	holds 'noted("a jitdump gives some addresses several names")'
	report --time 0s-790ms
	holds 'share("later") == 0'
}

test_python_has_its_functions_in_whole_stacks() {
	local way

	builds micromamba
	for way in 3.12:perf 3.13:perf_jit; do
		record_runtime "$("$SELFTESTS/vm/conda" "python=${way%:*}")/bin/python3" -S -X "${way#*:}" "$KINDS/shares.py"
		has_the_shares 'py::<module>:.*py::driver:.*py::'
	done
}

test_node_has_its_functions_in_whole_stacks() {
	builds node
	record_runtime node --perf-prof --interpreted-frames-native-stack --no-turbo-inlining "$KINDS/shares.js"
	has_the_shares 'node::Start.*driver.*[*~^:]'
	report --by line
	holds '.rows[0].line | . == "shares.js:4" or . == "??:0"'
}

test_java_has_its_methods_in_whole_stacks() {
	builds java javac
	javac -d . "$KINDS/Shares.java"
	record_runtime java -Xmx64m -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer \
		-XX:CompileCommand=dontinline,Shares::* -Xbatch -cp "$PWD" Shares
	has_the_shares 'JavaMain.*Shares\.'
}

test_a_runtime_that_gave_no_names_gets_its_flag_named() {
	builds node /usr/bin/python3
	record --user /usr/bin/python3 -S -c 'sum(range(1000000))'
	report
	holds 'noted("-X perf")'
	record --user node -e 0
	report
	holds 'noted("--perf-prof")'
}

run_tests "$@"
