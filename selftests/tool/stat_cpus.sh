#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tests of exact totals that need two CPUs, and root.

# shellcheck disable=SC2016

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

# count_faults OPTION... COMMAND...
count_faults() {
	needs_module
	needs_two_cpus
	ev5prof stat --json -o report.json -s page-faults "$@"
}

test_a_command_is_counted_only_on_the_chosen_cpus() {
	count_faults -C 1 sh -c 'taskset -p 1 $$ >/dev/null; $0 500; taskset 2 $0 1000' "$WORK/faulter"
	holds '.sources[0] | .exact and .events >= 4000 and .events < 4600'
	refuses 1 'there is no CPU 4000' ev5prof stat -C 4000 true
}

test_a_cpu_that_is_unplugged_for_a_moment_marks_the_totals() {
	count_faults -a true
	holds '.sources[0].exact'
	count_faults -a sh -c 'echo 0 >$0; sleep 0.2; echo 1 >$0' /sys/devices/system/cpu/cpu1/online
	holds '.sources[0].incomplete and noted("went offline")'
}

run_tests "$@"
