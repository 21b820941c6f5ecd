#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Programs as people build them, each of a kind that leads profilers astray.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

whole_chain() {
	stacks_near '_start;.*;main;outer;inner [0-9]+$' 99 1
}

has_the_inlined_function() {
	ev5prof export -f folded --inline >stacks 2>notes
	has ';inner;tucked;spin [0-9]{3}' stacks
	! grep 'not found' notes || fail "a file is missed"
}

test_a_symbol_without_a_size_does_not_name_the_next_function() {
	builds gcc strip
	gcc -O2 -fno-toplevel-reorder -fno-asynchronous-unwind-tables "$KINDS/unsized.c" -o program
	strip -N hidden program
	record --user ./program
	report
	holds 'share("label") == 0 and ([.rows[] | select(.symbol | startswith("program+0x")).percent] | add > 95)'
}

test_folded_functions_show_both_names_and_aliases_one() {
	local name

	builds clang ld.lld
	clang -O2 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all "$KINDS/twins.c" -o program
	record --user ./program
	report
	holds '[.rows[:2][].symbol] == ["castor | pollux", "single"]'
	for name in castor pollux; do
		report --symbol $name
		holds '[.rows[].symbol] == ["castor | pollux"]'
	done
}

test_the_lines_of_dropped_code_are_not_used() {
	builds gcc
	gcc -O2 -g -DUNUSED -ffunction-sections -Wl,--gc-sections "$KINDS/chain.c" -o program
	record --user ./program
	report --by line
	holds '.rows[0] | .percent > 95 and (.line | startswith("spin.h:"))'
}

test_inlined_namesakes_stay_apart_and_long_names_are_demangled() {
	builds g++
	g++ -O2 -g "$KINDS/namesakes.cc" -o program
	record --user ./program
	report --inline
	value '.rows[] | select(.percent > 10).symbol' >names
	same "$(wc -l <names)" 6
	has 'Left::step' names
	has 'Right::step' names
	has '^first.*operator\(\)' names
	has '^second.*operator\(\)' names
	has '^lengthy<Pair<ALinkInAVeryLongChainOfTemplates<150>, .*<1>, char>' names
	has '^lengthy<Pair<ALinkInAVeryLongChainOfTemplates<400>, .*\.\.$' names
}

test_a_stripped_go_program_has_stacks_lines_and_inlined_functions() {
	local method

	builds /usr/bin/go
	GOCACHE=$PWD/cache GO111MODULE=off /usr/bin/go build -ldflags='-s -w' -o program "$SELFTESTS/matrix/programs/sample.go"
	for method in fp dwarf auto; do
		record --user --stacks $method ./program 5000000 >/dev/null
		stacks_near '^program;runtime.goexit;runtime.main;main.main;main.between;main.innermost [0-9]+$' 98 2
	done
	report --by line
	holds '.rows[0] | .line == "sample.go:10" and .symbol == "main.mix"'
}

test_code_that_was_moved_is_named_only_if_it_is_the_files() {
	builds gcc
	gcc -O2 "$KINDS/moved.c" -o program
	record --user -g ./program
	stacks_near ';main;in_the_copy [0-9]+$' 99 1
	record --user ./program changed
	report
	holds 'share("in_the_copy") == 0 and noted("put anonymous memory where a file")'
}

test_split_debug_information_is_found_or_missed_aloud() {
	builds gcc dwp
	gcc -O2 -gdwarf-4 -gsplit-dwarf -c "$KINDS/chain.c"
	gcc chain.o -o program
	record --user ./program
	has_the_inlined_function
	dwp -e program
	rm chain.dwo
	has_the_inlined_function
	rm program.dwp
	report --inline
	holds 'share("inner") > 95 and noted("chain.dwo was not found")'
}

# file_by_id FILE: into the folder "debug".
file_by_id() {
	local id

	id=$(readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3; exit }')
	install -D "$1" "debug/.build-id/${id:0:2}/${id:2}.debug"
}

test_a_packages_common_debug_file_is_found_by_its_build_id() {
	builds gcc dwz strip
	gcc -O2 -g "$KINDS/chain.c" -o program
	gcc -O1 -g "$KINDS/chain.c" -o other
	dwz -m common -M /usr/lib/debug/.dwz/nowhere program other
	file_by_id program
	file_by_id common
	strip program
	record --user ./program
	EV5PROF_DEBUG_DIRS=$PWD/debug has_the_inlined_function
}

test_a_debug_files_frames_unwind_a_program_without_tables() {
	builds gcc objcopy
	gcc -O2 -g -fno-asynchronous-unwind-tables "$KINDS/chain.c" -o program
	objcopy --only-keep-debug program program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug program
	record --user --stacks dwarf ./program
	whole_chain
}

test_musl_is_unwound_by_its_instructions() {
	builds musl-gcc
	musl-gcc -O2 -static -fno-asynchronous-unwind-tables "$KINDS/chain.c" -o program
	record --user -g ./program
	stacks_near '^program;[^[]*main;outer;inner [0-9]+$' 99 1
}

test_the_hand_written_code_of_openssl_is_unwound() {
	builds openssl
	record --user --stacks dwarf openssl dgst -sha256 /usr/bin/python3 >/dev/null
	stacks_near '\[cut\]' 0 1
}

test_vfork_keeps_its_caller() {
	builds gcc
	gcc -O2 -fno-omit-frame-pointer "$KINDS/detours.c" -o program
	record -g ./program vfork
	stacks_near ';main;forker;_*vfork;' 55 45
	lacks ';main;_*vfork' stacks
}

test_a_signal_has_a_named_frame_after_what_it_interrupted() {
	builds gcc
	gcc -O2 -fno-omit-frame-pointer "$KINDS/detours.c" -o program
	record --user -g ./program signal
	stacks_near ';main;armer;waiter;(\[signal frame\]|__restore_rt);handler [0-9]+$' 96 3
	record --user -g ./program altstack
	stacks_near '(;armer;waiter|\[cut\](;waiter)?);(\[signal frame\]|__restore_rt);handler [0-9]+$' 96 3
}

test_an_awkward_path_leads_to_its_file() {
	local path pid

	runs_in_the_guest
	load_exact
	for path in $'two\nlines; 7' 'kept (deleted)' $'\xff bad\\012'; do
		cp "$WORK/shares" "$path"
		"./$path" 100000 &
		pid=$!
		await grep -qs 'r-xp.*libc' /proc/$pid/maps
		record --user -p $pid -d 30ms
		kill $pid
		report --by line
		holds '.rows[0].line | startswith("spin.h:")'
	done
}

test_calls_through_the_plt_and_the_got_are_named() {
	local flag

	builds gcc
	echo '#include <string.h>
		int main(int argc, char **argv) { for (volatile int i = 0; i < 3000000; i++) argc += strlen(argv[0] + i % 2); return !argc; }' >calls.c
	for flag in -fplt -fno-plt; do
		gcc -O2 $flag calls.c -o program
		record --user ./program
		ev5prof annotate main >listing
		has 'call.* <strlen(@plt)?>$' listing
	done
}

run_tests "$@"
