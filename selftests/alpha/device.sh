#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# An Alpha program feeds the module's emulator.

# shellcheck source=selftests/alpha/lib.sh
. "$(dirname "$0")/lib.sh"

SOURCES=time@200us,load-instructions@1k,dcache-misses

prepare() {
	needs_native
	build stacks.c "${STATIC[@]}"
	load feed=manual "$@"
}

samples() {
	local source

	for source in ${SOURCES//,/ }; do
		report --by address -s "${source%@*}"
		value '.samples, .taken, .interval, .modelled, (.rows[] | [.address, .samples, .exact_events] | tojson)'
	done
}

test_the_module_gives_the_same_samples_whatever_its_clock() {
	local parameter

	for parameter in clock_mhz=500 clock_mhz=333; do
		prepare $parameter
		ev5prof emu exec -g -s $SOURCES ./stacks 2>log
		samples >own
		ev5prof emu exec -g -s $SOURCES --device ./stacks 2>log
		samples | diff - own
		report -s load-instructions
		holds '.samples > 5'
	done
	load
	refuses 1 'feed=manual' ev5prof emu exec --device ./stacks
}

test_a_reader_of_the_device_sees_them_and_its_own_source_runs_too() {
	prepare
	ev5prof start store-instructions@256 >/dev/null
	guest sh -ec 'exec 3</dev/ev5prof; head -c 32 <&3 >raw
		ev5prof emu exec --device --json -s dcache-misses ./stacks 2>stat.json
		dd iflag=nonblock bs=1M status=none <&3 >>raw 2>/dev/null || :'
	ev5prof dump raw >dumped
	report --by address
	same "$(grep -c 'sample.*dcache-misses.*modelled' dumped)" "$(value .samples)"
	has "sample.*dcache-misses.*$(value '.rows[0].address[2:]')" dumped
	same "$(grep -c 'sample.*store-instructions' dumped)" "$(value '.sources[] | select(.source == "store-instructions") | .events / 256 | floor' stat.json)"
}

run_tests "$@"
