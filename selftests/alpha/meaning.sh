#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What instructions and system calls do, against QEMU; and how instructions are written, against objdump.

# shellcheck source=selftests/alpha/lib.sh
. "$(dirname "$0")/lib.sh"

PROBE=$WORK/../alpha/probe
SYSROOT=/usr/alpha-linux-gnu

# qemu_steps CPU: as "probe step program".
qemu_steps() {
	local one_at_a_time=-singlestep

	[[ $(qemu-alpha -h) != *-one-insn-per-tb* ]] || one_at_a_time=-one-insn-per-tb
	qemu-alpha -cpu "$1" $one_at_a_time -d nochain,cpu,fpu -D /dev/stdout ./program |
		awk '{ for (i = 1; i < NF; i += 2) if ($i !~ /^(PS|lock|fpcr)/) printf "%s%s", $i != "PC" ? " " : (NR > 1) ? "\n" : "", $(i + 1) }
			END { print "" }'
}

# steps_agree CPU: once the program has set the registers that it came with.
steps_agree() {
	qemu_steps "$1" | tail -n +8 >theirs
	"$PROBE" step ./program 2>never | tail -n +8 >ours || fail "$(cat never)"
	has_content ours
	paste -d ' ' ours theirs | awk '{ for (i = 1; i <= 63; i++) if ($i "" != $(i + 63) "") { print "after", pc, "field", i, "is", $i, "and not", $(i + 63); exit 1 } pc = $1 }'
}

test_registers_equal_qemus_after_every_instruction() {
	local seed

	needs qemu-alpha alpha-linux-gnu-gcc
	for seed in ${ALPHA_SEEDS:-1 2}; do
		"$HERE/random_program" "$seed" 50 | alpha-linux-gnu-gcc -mcpu=ev67 -nostdlib -static -x assembler - -o program
		steps_agree ev67
		echo "seed $seed: $(wc -l <ours) instructions"
		# QEMU's CPU is another, and has another clock. The last three trap.
		same "$(xargs <never)" "amask implver rpcc bpt bugchk gentrap"
	done
}

test_the_cpu_says_that_it_is_a_21164a() {
	needs qemu-alpha
	# shellcheck disable=SC2016
	assemble 'clr $23; clr $24; clr $30; .align 5; implver $1; lda $2, -1; amask $2, $3; amask 255, $4'
	steps_agree ev56
}

# agrees INPUT PROGRAM [ARG...]: leaves its output in "ours".
agrees() {
	local ours=0 theirs=0

	needs qemu-alpha
	qemu-alpha -L $SYSROOT "${@:2}" <"$1" >theirs 2>their.log || theirs=$?
	ev5prof emu exec -g -- "${@:2}" <"$1" >ours 2>our.log || ours=$?
	[ $ours = $theirs ] || fail "status $ours, and under QEMU $theirs: $(cat our.log)"
	cmp ours theirs || fail "$(diff ours theirs | head)"
	diff <(sed '/^ev5prof: /d' our.log) <(sed '/^qemu: /d' their.log)
	STATUS=$ours
}

test_compressors_give_what_they_do_under_qemu() {
	local others compressor

	others=$("$HERE/programs")
	cat "$others"/lua5.4/src/l[a-c]*.c >text
	for compressor in "$others"/bin/{bzip2,lz4}; do
		agrees text "$compressor" -9
		mv ours packed
		agrees packed "$compressor" -d
		cmp ours text
		head -c 1000 packed >short
		agrees short "$compressor" -d
		[ "$STATUS" != 0 ] || fail "it has taken a cut file"
	done
}

test_an_interpreter_and_its_compiler_give_what_they_do_under_qemu() {
	local others

	others=$("$HERE/programs")
	agrees /dev/null "$others/bin/luac" -s -o - "$HERE/work.lua"
	mv ours compiled
	agrees compiled "$others/bin/lua" -
	has '^done' ours
	same "$STATUS" 7
	agrees /dev/null "$others/bin/lua" -e 'error("no")'
	same "$STATUS" 1
}

test_libm_gives_what_it_does_under_qemu_in_each_rounding_mode() {
	build maths.c -frounding-math -lm
	agrees /dev/null ./maths
	same "$(wc -l <ours)" 2400
}

test_system_calls_and_signals_do_what_they_do_under_qemu() {
	build calls.c
	agrees /dev/null ./calls
	has '^the end' ours
	same "$STATUS" 134
	build calls.c "${STATIC[@]}"
	agrees /dev/null ./calls
	agrees /dev/null $SYSROOT/lib/libc.so.6.1
	has 'GNU C Library' ours
}

# listed FILE OPTION...: objdump's listing, in our spelling of addresses.
listed() {
	alpha-linux-gnu-objdump -z "$@" | awk -F '\t' 'NF > 2 {
		split($2, bytes, " ")
		gsub(/[ :]/, "", $1)
		sub(/ +$/, "", $3)
		if (sub(/ <.*/, "", $4))
			sub(/[0-9a-f]+$/, "0x&", $4)
		print $1, bytes[4] bytes[3] bytes[2] bytes[1], $3 ($4 == "" ? "" : " " $4)
	}'
}

# disassembly_agrees LEAST <LISTING
disassembly_agrees() {
	cat >theirs
	[ "$(wc -l <theirs)" -gt "$1" ] || fail "objdump has listed only $(wc -l <theirs) instructions"
	cut -d ' ' -f 1,2 theirs | "$PROBE" disassemble | diff - theirs >differences || fail "$(head -n 20 differences)"
	echo "$(wc -l <theirs) instructions"
}

test_disassembly_equals_objdumps_over_all_of_libc_and_libm() {
	needs alpha-linux-gnu-objdump
	listed -d $SYSROOT/lib/lib[cm].so.6.1 | disassembly_agrees 400000
}

test_disassembly_equals_objdumps_for_each_function_code() {
	needs alpha-linux-gnu-objdump
	/usr/bin/python3 -c 'for opcode in range(64):
		for code in range(2048):
			for a, b, c in (1, 2, 3), (31, 2, 3), (1, 31, 3), (31, 31, 3), (31, 31, 31), (1, 1, 1):
				if 16 <= opcode <= 28 or code < 8:
					print(".long", opcode << 26 | a << 21 | b << 16 | code << 5 | c)' | alpha-linux-gnu-as -o words.o
	listed -d words.o | grep -vE ' (\.long|pal1[9b-f]) ' | disassembly_agrees 20000
}

run_tests "$@"
