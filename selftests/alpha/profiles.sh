#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Profiles of Alpha programs, what is made of them, and what bad programs get.
# shellcheck disable=SC2016

# shellcheck source=selftests/alpha/lib.sh
. "$(dirname "$0")/lib.sh"

TUTORIAL=$SELFTESTS/../Documentation/alpha.rst

run() {
	ev5prof emu exec "$@" >output 2>run.log || fail "$(cat run.log)"
}

# All 20 of the table, and some events that only a raw source has.
SOURCES=('time@0 pipeline-dry@1k dcache-misses@256' 'total-issues@0 load-instructions@1k icache-misses@256'
	'total-cycles@0 branch-instructions@1k memory-barrier-cycles@256' 'total-nonissues@1k branch-mispredictions@256'
	'store-instructions@1k load-linked-issues@256' 'fp-instructions@256 ev5:dtb-misses@256' 'integer-instructions@1k ev5:scache-misses@256'
	'2issue@1k ev5:ldu-replay-traps@256' '3issue@256 ev5:long-stalls@256' '4issue@256 ev5:pc-mispredicts@256'
	'icache-issues@1k ev5:loads-merged@256' 'dcache-accesses@1k ev5:itb-misses@256')

# A margin holds 19 times in 20, so all are judged together, and each by 4.5 standard deviations.
test_sampled_shares_agree_with_the_exact_counts_for_every_source() {
	local sources source total

	build mixed.c
	for sources in "${SOURCES[@]}"; do
		totals -s "${sources// /,}" ./mixed
		for source in $sources; do
			total=$(SOURCE=${source%@*} jq '.sources[] | select(.source == $ENV.SOURCE) | .events' stat.json)
			report -s "${source%@*}"
			holds ".modelled and (.synthetic | not) and .lost == 0 and .samples > 50 and (.events / $total - 1 | fabs) < 0.1
				and ([.rows[].exact_events] | add) <= $total"
			value ".samples as \$all | .rows[] | (.exact_events / $total) as \$share |
				{ off: (.samples - \$all * \$share | fabs), deviation: (\$all * \$share * (1 - \$share) | sqrt),
				  is_within: ((.percent - 100 * \$share | fabs) <= .margin) } | tojson" >>rows.json
		done
	done
	jq -s . rows.json >report.json
	holds 'all(.off <= 4.5 * .deviation + 2)'
	near 'percent of functions within their margins' 'map(select(.deviation > 2)) | 100 * (map(select(.is_within)) | length) / length' 96 4
}

test_jitter_keeps_two_loads_that_miss_in_turn_apart() {
	assemble 'ldiq $10, 200000; 2: ldq $1, -8($30); addq $1, 1, $1; ldq $2, -8200($30); addq $2, 1, $2; subq $10, 1, $10; bne $10, 2b'
	run -s dcache-misses@256 ./program
	report --by address
	holds '.rows | length == 2 and all((.percent - 50 | fabs) < 5 and .exact_events == 200000)'
	run -s dcache-misses@256 --no-jitter ./program
	report --by address
	holds '.rows | length == 1'
}

everything() {
	ev5prof report --json --by address | jq 'del(.date)'
	ev5prof export -f folded 2>/dev/null
	ev5prof annotate --json wander | jq .functions
	ev5prof values --json | jq 'del(.date)'
}

test_two_runs_give_the_same_profile() {
	build mixed.c
	run -g --values -s time@0,dcache-misses ./mixed
	everything >first
	run -g --values -s time@0,dcache-misses ./mixed
	everything | cmp - first
}

test_stacks_are_whole_through_libraries_signals_and_longjmp() {
	build stacks.c
	run -g -s ev5:cycles@1k ./stacks
	ev5prof export -f folded >stacks.txt 2>/dev/null
	has '^stacks \[modelled\];_*start;__libc_start_main;[^;]+;main;sorts;qsort_r;.*;compares [0-9]+$' stacks.txt
	has ';main;divides;__divqu? [0-9]+$' stacks.txt
	has ';main;signals;[^;]*(raise|gsignal);.*;handles;spins [0-9]+$' stacks.txt
	has ';main;after_the_jump;spins [0-9]+$' stacks.txt
	has '^[^;]*;\[cut\];[^;]*;spins [0-9]+$' stacks.txt
	grep ';spins ' stacks.txt >spinning
	same "$(wc -l <spinning)" 3
	run -g --max-depth 2 ./stacks
	ev5prof export -f folded >stacks.txt 2>/dev/null
	only '^[^;]*(;\[cut\])?(;[^;]*){1,2} [0-9]+$' stacks.txt
}

test_annotate_tells_why_each_instruction_waited() {
	assemble '.ent _start; ldiq $10, 1000; stq $31, -8($30); .align 5; 2: ldq $1, -8($30); ldq $2, -8200($30); unop; unop
		mulq $1, $2, $3; addq $3, 1, $4; sll $4, 1, $5; sll $4, 2, $6
		subq $10, 1, $10; bne $10, 2b; bsr $26, far; .end _start; .ent far; far: nop; .end far'
	run ./program
	ev5prof annotate --json _start | jq '[.functions[].instructions[] | select(.executions == 1000) | .name = (.instruction | split(" ")[0])]' >report.json
	holds 'length == 10 and all(.cycles >= ([.waits[].cycles] | add // 0))'
	holds '.[4].address as $multiply | .[5].waits[0] | .cause == "operand" and .operand == "t2" and .blamed_address == $multiply and .cycles > 11000'
	holds '.[4].waits[0].cause == "dcache-miss-replay" and (.[4].waits[0].blamed_location | startswith("_start+"))'
	holds '.[6].address as $shift | .[7].waits[0] | .cause == "pipe-e0" and .cycles == 1000 and .blamed_address == $shift'
	holds '.[9].target == .[4].waits[0].blamed_location'
	ev5prof annotate _start >listing
	has 'Executions +Cycles +Address +Instruction +Cycles waited' listing
	has ' 1000 +[0-9]+ +0x[0-9a-f]+ +addq t2,0x1,t3 +[0-9]+ operand t2 from 0x' listing
	has 'bsr ra,0x[0-9a-f]+ <far>' listing
	ev5prof annotate --json far >report.json
	holds '.functions[0] | .samples == 0 and .instructions[0].executions == 1'
}

test_exact_counts_add_up_to_the_totals_also_in_a_merge() {
	assemble 'ldiq $10, 50000; 2: ldq $1, -8($30); ldq $2, -8200($30); addq $1, $2, $3; subq $10, 1, $10; bne $10, 2b'
	totals ./program
	ev5prof annotate --json _start >listing.json
	jq -s . report.json listing.json >both.json
	holds '.[0] as $all | [.[1].functions[].instructions[]] |
		(map(.cycles) | add) == $all.cycles and (map(.executions) | add) == $all.instructions - $all.replay_traps' both.json
	cp ev5prof.data copy.data
	ev5prof annotate --json _start ev5prof.data copy.data >report.json
	holds '[.functions[].instructions[].executions] | max == 100000'
	report --time 1us-
	lacks exact_events report.json
}

test_code_that_is_replaced_keeps_its_own_counts_and_calls_are_named() {
	echo 'void work(void) { for (volatile int i = 0; i < ROUNDS; i++); }' >plugin.c
	needs alpha-linux-gnu-gcc
	alpha-linux-gnu-gcc -O2 -shared -fPIC -DROUNDS=1000 plugin.c -o short.so
	alpha-linux-gnu-gcc -O2 -shared -fPIC -DROUNDS=3000 plugin.c -o long.so
	build loads.c
	run ./loads ./short.so ./long.so ./short.so
	ev5prof annotate --json work >report.json
	holds '[.functions[] | { key: .object, value: ([.instructions[].executions] | max) }] | from_entries == { "short.so": 2000, "long.so": 3000 }'
	ev5prof annotate main >listing
	has 'jsr ra,\(t12\),0x[0-9a-f]+ <dlopen>' listing
}

test_values_and_exports_work_and_say_that_the_events_are_modelled() {
	build mixed.c
	run -g --values -s load-instructions@1k ./mixed
	ev5prof values wander >listing
	has 'ldq .*\(' listing
	ev5prof values --json wander >report.json
	holds '[.. | objects | select(.type? == "address")] | length > 0'
	report
	holds '.blind_spots[0] | contains("model")'
	ev5prof report >listing
	has 'load-instructions \(modelled\)' listing
	lacks synthetic listing
	ev5prof export -f pprof -o profile.pb.gz 2>/dev/null
	zcat profile.pb.gz >profile.pb
	has load_instructions_modelled profile.pb
	ev5prof export -f html -o page.html 2>/dev/null
	has '"modelled": ?true' page.html
	ev5prof export -f gmon -o gmon.out 2>/dev/null
	alpha-linux-gnu-gprof -b -p mixed gmon.out >listing
	has 'modelled' listing
	has ' wander$' listing
	ev5prof export -f perf -o perf.data 2>/dev/null
	report -i perf.data
	holds '.modelled and share("wander") > 0'
}

test_input_output_status_and_signals_pass_through() {
	local lua status=0

	lua=$("$HERE/programs")/bin/lua
	same "$(echo 'io.write(os.getenv("WORD"), " ", arg[1]) os.exit(3)' | { WORD=one ev5prof emu exec "$lua" - two 2>run.log || echo " $?"; })" "one two 3"
	ev5prof emu exec -o - "$lua" -e 'print("kept apart")' >piped.data 2>run.log
	has '^kept apart' run.log
	report -i piped.data
	holds .complete
	ev5prof emu exec "$lua" -e 'while true do print(1) end' 2>run.log | head -n 1 >output || status=$?
	same $status 141
	ev5prof emu exec "$lua" -e 'io.open("begun", "w") while true do end' 2>run.log &
	await test -e begun
	kill $!
	wait $! || status=$?
	same $status 143
	report
	holds '.complete and .samples > 0'
}

# stopped PATTERN TEXT
stopped() {
	assemble "$2"
	refuses 1 "was stopped at 0x[0-9a-f]+.*: $1" ev5prof emu exec ./program
	report
	holds '.complete and noted("was stopped")'
}

test_what_cannot_be_done_is_named_with_its_address() {
	stopped "'ldq t0,8\(zero\)' reads 0x8, where nothing is mapped" 'ldq $1, 8($31)'
	stopped "'stq .* writes 0x1200.*which the program may not" 'br $1, 2f; 2: stq $1, 0($1)'
	stopped "'stq .* writes 0xfffffffffffffff9, where nothing" 'stq $1, -7($31)'
	stopped '.*beyond the end of its stack' '2: lda $30, -4096($30); stq $26, 0($30); bsr $26, 2b'
	stopped "'ldq_l .*not aligned" 'ldq_l $1, 4($30)'
	stopped 'there is no code here, where the instruction at 0x1200' 'lda $1, 64; jmp ($1)'
	stopped "'addg .*VAX" 'addg $f1, $f2, $f3'
	stopped "'.long 0x4000000' is no instruction" '.long 0x04000000'
	stopped "'halt' is no call" 'halt'
	stopped "'bpt' traps" 'call_pal 0x80'
	stopped "'addq/v .*an integer overflow" 'lda $1, 1; sll $1, 62, $1; addq/v $1, $1, $1'
	stopped "'divt .*an invalid operation.*-mieee" 'divt $f31, $f31, $f1'
	stopped 'the system call 312 \(clone\) is not supported' 'lda $0, 312; callsys'
	stopped 'the system call 9999 is not supported' 'lda $0, 9999; callsys'
}

# overwrite OFFSET BYTES: a copy of the program.
overwrite() {
	cp program damaged
	printf %b "$2" | dd of=damaged bs=1 seek="$1" conv=notrunc status=none
}

test_a_cut_foreign_or_hostile_file_is_refused() {
	assemble nop
	echo kept >ev5prof.data
	refuses 1 'cannot open missing: No such file' ev5prof emu exec missing
	refuses 1 'a folder' ev5prof emu exec .
	refuses 1 'not an ELF file' ev5prof emu exec "$SUITE"
	refuses 1 'not for the Alpha' ev5prof emu exec /bin/true
	for size in 20 70 170; do
		head -c $size program >short
		refuses 1 "short is cut: it ends after $size bytes" ev5prof emu exec short
	done
	overwrite 56 '\xff\xff'
	refuses 1 'damaged: it has 65535 segments' ev5prof emu exec damaged
	overwrite 24 '\x01'
	refuses 1 'entry point' ev5prof emu exec damaged
	overwrite 111 '\x7f'
	refuses 1 'cannot be mapped' ev5prof emu exec damaged
	build mixed.c
	refuses 1 "needs the Alpha's /lib/ld-linux.so.2, which is not in /nowhere: .*--sysroot" ev5prof emu exec --sysroot /nowhere mixed
	refuses 1 'does not support it' ev5prof emu exec -s cache-misses program
	refuses 1 "perf's, which a 21164 lacks" ev5prof emu exec -s page-faults program
	refuses 1 'one at a time' ev5prof emu exec -s branch-instructions,branch-mispredictions program
	refuses 2 'name an Alpha program' ev5prof emu exec
	same "$(<ev5prof.data)" kept
}

test_the_tutorial_finds_the_misses_and_shows_the_gain() {
	needs alpha-linux-gnu-gcc
	cp "$SELFTESTS/../userspace/examples/matrix.c" .
	sed -n '/^A tutorial/,/^Running/s/^    \$ //p' "$TUTORIAL" >commands
	bash -e commands >session 2>&1 || fail "$(cat session)"
	has '^ *99\.[0-9]+% .* matrix +multiply$' session
	has '^8[0-9]\.[0-9]+% .* ldt ' session
	has ' mult .* dcache-miss \$f[0-9]+ from 0x' session
	has ' shrank +matrix +multiply$' session
	ev5prof diff --json rows.data blocks.data >report.json
	near 'percent of misses saved' '-.rows[0].growth_percent' 90 5
	ev5prof diff --json -s time rows.data blocks.data >report.json
	near 'percent of time saved' '-.rows[0].growth_percent' 32 10
}

run_tests "$@"
