#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Traces fed through the register, the HAL and the rings.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

write_trace() {
	cat >trace <<-END
		pc mode event count
		0x120001000 user loads 3000
		0x120001004 user dcache-misses 512
		0xfffffc0000001000 kernel loads 840
		0x120001000 user dcache-misses 256
		0x8000 pal loads 256
	END
}

test_samples_fall_on_the_pcs_of_the_trace() {
	local fold

	runs_in_the_guest
	write_trace
	for fold in 0 1; do
		load feed=manual fold=$fold
		ev5prof emu replay - -s load-instructions@256 -s ev5:dcache-misses@256 <trace 2>/dev/null
		report --by address --ratio ev5:dcache-misses/load-instructions
		holds '[.rows[] | [.address, .sources[].samples]] == [["0x120001000", 11, 1],
			["0xfffffc0000001000", 4, 0], ["0x8000", 1, 0], ["0x120001004", 0, 2]]'
		holds '.synthetic and .ratio == 3 / 16 and .rows[1].ratio == 0 and .rows[3].ratio == null'
	done
	ev5prof report --by address >out
	has 'load-instructions +\+- +Samples +ev5:dcache-misses' out
	report --by address -s ev5:dcache-misses
	holds '.samples == 3 and .rows[0].address == "0x120001004"'
	refuses 1 'choose from load-instructions, ev5:dcache-misses' ev5prof report -s time
	ev5prof emu replay trace --kernel -s 4@256 2>/dev/null
	report
	holds '.samples == 5 and .outside == 11'
}

test_a_long_trace_loses_nothing() {
	load feed=manual
	awk 'BEGIN { for (i = 0; i < 10000; i++) print "0x1 user loads 100"
		print "0x2 user loads 12800000" }' >trace
	ev5prof emu replay trace -s 4@256 2>/dev/null
	report --by address
	holds '[.rows[].samples] == [50000, 3906] and .lost == 0'
}

test_an_elf_file_for_the_alpha_gives_names() {
	local address

	load feed=manual
	cp "$WORK/shares-fixed" alpha
	for address in $(seq $((0x400000)) 64 $((0x402000))); do
		printf '0x%x user loads 256\n' "$address"
	done >trace
	ev5prof emu replay trace -s 4@256 2>/dev/null
	# Only its e_machine makes it an Alpha's.
	printf '\x26\x90' | dd of=alpha bs=1 seek=18 conv=notrunc 2>/dev/null
	report --by address --exe alpha --symbol sixty
	holds '.rows | length >= 1 and all(.[]; (.bytes | length) == 11 and .instruction != "")'
	refuses 1 'not an ELF file' ev5prof report --exe report.json
}

test_a_bad_trace_replaces_no_profile() {
	load feed=manual
	write_trace
	echo '0x1 user lodes 1' >>trace
	echo precious >ev5prof.data
	refuses 1 "trace, line 7: no 21164 event 'lodes'" ev5prof emu replay trace
	refuses 1 'has no events' ev5prof emu replay /dev/null
	refuses 1 'feed=manual' ev5prof record true
	same "$(echo ev5prof*) $(cat ev5prof.data)" 'ev5prof.data precious'
	load
	refuses 1 'feed=manual' ev5prof emu replay trace
}

run_tests "$@"
