#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every address gets its own name, or none.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

# A number of samples that makes three points four standard deviations.
record_shares() {
	record --user "$@" 300
	report
}

named_truly() {
	holds '[share("sixty") - 60, share("thirty") - 30, share("ten") - 10] | all(fabs < 3)'
}

test_fork_and_exec_give_each_program_its_own() {
	load_exact
	record --user "$WORK/family" exec 100 "$WORK/shares-fixed" 200
	report
	near 'before the fork' 'share("before_fork")' 25 2.5
	near 'after it' 'share("after_fork")' 25 2.5
	near 'after the exec' 'share("sixty") + share("thirty") + share("ten")' 50 2.5
	holds '[rows("after_fork", "sixty")[].object] == ["family", "shares-fixed"]'
}

test_two_libraries_at_one_address_keep_their_own_samples() {
	load_exact
	record --user "$WORK/loader" "$WORK/first.so" 100 "$WORK/second.so" 300 >addresses
	same "$(uniq addresses | wc -l)" 1
	report
	near first 'share("in_first")' 25 2.5
	near second 'share("in_second")' 75 2.5
}

test_every_linker_gives_the_same_profile() {
	local program

	load_exact
	[ -e "$WORK/shares-mold-pie" ] || skip "needs the builds by lld and mold"
	for program in "$WORK"/shares-{bfd,lld,mold}-{pie,no-pie,static}; do
		record_shares --stacks dwarf "$program"
		echo "${program##*/}: $(value '[share("sixty", "thirty", "ten"), total("_start")] |
			map(. * 10 | round / 10) | join(" ")')"
		named_truly
		holds 'total("_start") > 99'
	done
}

test_plt_stubs_are_named_after_their_targets() {
	local program

	load_exact
	for program in "$WORK"/calls "$WORK"/calls-{bfd,lld,mold}-{pie,no-pie}; do
		[ -e "$program" ] || skip "has the builds by lld and mold only on x86"
		record --user "$program" plt 3000000 >/dev/null
		report
		holds '[.rows[] | select(.percent > 5).symbol] | sort ==
			["call_library", "toascii", "toascii@plt"]'
	done
}

test_a_deleted_or_rebuilt_binary_keeps_its_names() {
	runs_in_the_guest
	load_exact
	cp "$WORK/shares" program
	record_shares ./program
	rm program
	report
	named_truly
	cp "$WORK/lockstep" program
	report
	named_truly
	report --by line
	holds 'noted("build id differs") and all(.rows[] | select(.object == "program"); has("file") and .file == null)'
	report --by line --exe "$WORK/shares"
	holds '.rows[0].file | endswith(".h")'
	# shellcheck disable=SC2016
	record_shares sh -c 'cp $0 gone; (sleep 0.1; rm gone) & ./gone $1' "$WORK/shares"
	named_truly
}

test_a_stripped_binary_shows_offsets_and_no_neighbour() {
	local address

	needs_native objcopy nm
	load_exact
	address=$(nm "$WORK/shares" | awk '$3 == "thirty" { print $1 }')
	objcopy --strip-symbol thirty "$WORK/shares" program
	record_shares ./program
	near unnamed "share(\"$(printf 'program+0x%x' "0x$address")\")" 30 3
	near sixty 'share("sixty")' 60 3
	near ten 'share("ten")' 10 3
}

test_a_stripped_binary_gets_names_from_its_debug_file() {
	local id

	needs_native objcopy readelf xz
	load_exact
	objcopy --only-keep-debug "$WORK/shares" program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug "$WORK/shares" program
	record_shares ./program
	named_truly

	mv program.debug kept
	objcopy --only-keep-debug "$WORK/lockstep" program.debug
	record_shares ./program
	holds '.rows[0].symbol | startswith("program+0x")'

	id=$(readelf -n program | awk '/Build ID/ { print $3 }')
	mkdir -p "store/.build-id/${id:0:2}"
	cp kept "store/.build-id/${id:0:2}/${id:2}.debug"
	EV5PROF_DEBUG_DIRS=/nowhere:store report
	named_truly

	objcopy --strip-debug kept mini
	xz -0 mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz "$WORK/shares" program
	record_shares ./program
	named_truly
}

test_hostile_names_stay_text_in_every_output() {
	local name=$'a;b [c]\n\e[2J\xff' options

	needs_native objcopy iconv
	load_exact
	objcopy "--redefine-sym=sixty=sym$name" "$WORK/shares" "$name"
	record --user -g "./$name" 50
	for options in 'report '{,--calls,'--by '{object,line,address,process,thread}}{,' --json'} \
		'export -f folded'; do
		# shellcheck disable=SC2086
		ev5prof $options >out
		has '\\x0a\\+x1b\[2J\\+xff' out
		lacks $'\e|\xff' out
		[[ $options != *json ]] || holds '.rows != []' out
	done
	only '^a\\x3bb [^;]*(;[^;]+)+ [0-9]+$' out
	ev5prof annotate "sym$name" >out
	lacks $'\e|\xff' out
}

test_the_vdso_the_kernel_and_its_modules_are_named() {
	load_exact backend=emu
	record --user "$WORK/calls" vdso 1000000 >/dev/null
	report --object '[vdso]'
	holds '.rows[0].symbol | endswith("clock_getres")'
	record sh -c 'dd if=/dev/zero of=/dev/null count=30000 2>&1' >/dev/null
	report --object '[kernel]'
	holds 'share("read_zero") > 0 and share("vfs_read") > 0 and all(.rows[]; .symbol | contains("+0x") | not)'
	# shellcheck disable=SC2016
	record --kernel bash -c 'for _ in {1..6000}; do : </dev/ev5prof; done'
	report --object '[ev5prof]'
	value '.rows[].symbol' >names
	has '^(ev5|dev)_' names
	guest grep -F '[ev5prof]' /proc/kallsyms | awk '{ print $3 }' >own
	! grep -vxFf own names || fail "those are not the module's functions"
}

test_jitted_code_is_named_by_its_map() {
	load_exact
	record --user "$WORK/jit" 300
	report
	near jitted 'share("LazyCompile:*jitted script.js:1")' 75 3
	near unnamed '[.rows[] | select(.symbol | startswith("[anon]+0x")).percent] | add' 25 3
}

line_of() {
	grep -n "$1" "$SELFTESTS/workloads/lines.c" | cut -d: -f1
}

test_lines_inlined_functions_and_mangled_names() {
	local quarter most

	load_exact
	quarter=$(line_of 'a quarter \*/') most=$(line_of 'three quarters')
	record --user "$WORK/lines" 400
	report
	holds '[share("shapes::circle::area(int)", "core::fmt::write", "mycrate::parser::parse")] | all(. > 1)'
	holds 'share("inlined") == 0'
	report --inline
	near inlined 'share("inlined") / (share("inlined") + share("outer"))' 0.25 0.03
	report --by line
	holds "[.rows[:2][] | [.line, .symbol]] ==
		[[\"lines.c:$most\", \"outer\"], [\"lines.c:$quarter\", \"inlined\"]]"
	ev5prof annotate outer --json >report.json
	near annotated "[.functions[0].instructions[] | select(.line_number == $most).percent] | add" 75 3
	holds '.functions[0].instructions | any(.instruction | startswith("ret")) and
		any(.source | contains("three quarters"))'
	refuses 1 'nearest: outer' ev5prof annotate outre
}

test_the_address_listing_has_instructions_and_charges_system_calls() {
	load_exact
	record --user "$WORK/shares" 300
	report --by address --symbol sixty --sort address
	holds '[.rows[].address] | . == sort and length >= 100'
	holds '[.rows[] | select(.instruction == "nop" and (.bytes == "90" or .bytes == "1f 20 03 d5"))] |
		length >= 98'
	record "$WORK/calls" syscall 50000 >/dev/null
	report --by address
	figure holds '[.rows[] | select(.object == "[kernel]" and (.syscall | not)).percent] | add > 75'
	report --by address --charge-syscalls -n 1
	figure holds '.rows[0] | .syscall and .percent > 75 and .symbol == "syscall"'
	ev5prof report --by address --charge-syscalls -n 1 >out
	figure has '# +(0f 05 +syscall|01 00 00 d4 +svc)' out
}

test_listings_name_the_targets_of_calls_and_branches() {
	load_exact
	record --user "$WORK/shares" 20
	ev5prof annotate sixty >listing
	has '(jne|b\.ne) #?0x[0-9a-f]+ <sixty(\+0x[0-9a-f]+)?>$' listing
	ev5prof annotate sixty --json >report.json
	holds '[.functions[0].instructions[].target | values] | all(startswith("sixty"))'
}

test_another_users_program_brings_in_no_source_that_is_not_theirs() {
	runs_in_the_guest
	needs_native
	load_exact
	cp "$WORK/shares" .
	record --user ./shares 20
	ev5prof annotate sixty >listing
	has 'asm volatile' listing
	chown 61001 shares
	ev5prof annotate sixty >listing
	has 'spin.h' listing
	lacks 'asm volatile' listing
}

run_tests "$@"
