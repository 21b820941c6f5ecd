#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Profiles that are used elsewhere: from an archive, with debuginfod, and by optimisers.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

BOLT=/usr/lib/llvm-19/bin

# listings INPUT: all that needs more than the profile.
listings() {
	ev5prof report -i "$1" --by line
	ev5prof report -i "$1" --inline --time 10ms-
	ev5prof annotate inner -i "$1"
	ev5prof export -f folded --inline -i "$1"
}

record_a_stripped_program() {
	mkdir -p built/kinds built/workloads
	cp "$KINDS/chain.c" built/kinds
	cp "$SELFTESTS/workloads/spin.h" built/workloads
	(cd built && gcc -O2 -g "$@" kinds/chain.c -o program)
	objcopy --only-keep-debug built/program built/program.debug
	objcopy --strip-all --add-gnu-debuglink=built/program.debug built/program
	record -g built/program
}

test_an_archive_gives_the_same_without_the_binaries() {
	builds gcc objcopy tar zstd
	keep_time_from_leaping
	record_a_stripped_program -gsplit-dwarf
	listings ev5prof.data >before
	has 'inner;tucked' before
	has 'asm volatile' before
	ev5prof archive
	ev5prof archive --no-source -o lean.tar
	rm -r built ev5prof.data
	listings ev5prof.tar >after
	diff before after
	same "$(stat -c %a ev5prof.tar)" 600
	same "$(ls)" "$(printf '%s\n' after before ev5prof.tar lean.tar record.log)"
	ev5prof annotate inner lean.tar >lean
	lacks 'asm volatile' lean
	has 'spin.h:' lean
	tar -xOf ev5prof.tar ev5prof-archive/profile.zst | zstd -d | ev5prof report --json -i - >report.json
	holds 'share("inner") > 90'
	head -c 600 ev5prof.tar >cut.tar
	refuses 1 'the archive is cut or damaged' ev5prof report -i cut.tar
	refuses 1 'cannot be read from a pipe' ev5prof report -i <(cat ev5prof.tar || :)
}

free_port() {
	python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

test_debuginfod_gives_lines_code_and_source_only_if_it_is_named() {
	local port

	builds gcc objcopy debuginfod curl python3
	record_a_stripped_program
	mkdir served
	mv built/program built/program.debug served
	port=$(free_port)
	debuginfod -p "$port" -d server.sqlite -F served 2>server.log &
	export DEBUGINFOD_CACHE_PATH=$PWD/cache
	await sh -c "curl -s http://127.0.0.1:$port/metrics | grep -q 'found_debuginfo_total.* 1'"
	DEBUGINFOD_URLS='' report --inline
	holds 'share("tucked") == 0 and share("spin") == 0'
	[ ! -e cache ] || fail "the client has run unasked"
	DEBUGINFOD_URLS=http://127.0.0.1:$port ev5prof annotate inner >listing
	has 'spin.h:[0-9]+ +asm volatile' listing
	has ' nop' listing
}

test_a_debuginfod_that_does_not_answer_is_given_up() {
	builds gcc objcopy python3
	record_a_stripped_program
	rm built/program.debug
	python3 -uc 'import socket, time; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1]); time.sleep(300)' >port &
	await test -s port
	DEBUGINFOD_TIMEOUT=2 DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=http://127.0.0.1:$(<port) report --by line
	holds 'noted("debuginfod was given up") and share("inner") > 90'
}

# record_for_optimisers COMPILER OPTION...
record_for_optimisers() {
	COMPILE=("$@" -O2 -gdwarf-4 -no-pie "$SELFTESTS/workloads/shares.c")
	"${COMPILE[@]}" -o program
	record -g ./program 300
	ev5prof export -f perf --pgo 2>/dev/null
	report --object program
	value '.rows[:3][].symbol' >wanted
	same "$(xargs <wanted)" "sixty thirty ten"
}

# hottest: of "NAME COUNT" lines.
hottest() {
	awk '{ sums[$1] += $2 } END { for (name in sums) print sums[name], name }' | sort -rn | awk 'NR <= 3 { print $2 }'
}

test_autofdo_makes_profiles_and_clang_uses_one() {
	builds clang create_gcov dump_gcov create_llvm_prof
	record_for_optimisers clang -fdebug-info-for-profiling
	create_gcov --binary=program --profile=perf.data --gcov=program.afdo --use_lbr=false
	dump_gcov program.afdo >dumped
	same "$(sed -nE 's/^([a-z]+) total:([0-9]+) .*/\1 \2/p' dumped | hottest)" "$(<wanted)"
	create_llvm_prof --binary=program --profile=perf.data --out=program.prof --format=text --use_lbr=false
	same "$(sed -nE 's/^([a-z]+):([0-9]+):.*/\1 \2/p' program.prof | hottest)" "$(<wanted)"
	"${COMPILE[@]}" -fprofile-sample-use=program.prof -Rpass-analysis=sample-profile -o rebuilt 2>remarks
	has 'Applied [0-9]+ samples from profile' remarks
	./rebuilt 1
}

test_bolt_rewrites_a_program_by_its_profile() {
	builds gcc perf $BOLT/perf2bolt
	record_for_optimisers gcc -fno-reorder-blocks-and-partition -Wl,--emit-relocs
	$BOLT/perf2bolt -nl -p perf.data -o program.fdata program >converted
	same "$(awk '$1 == 1 { sub("/.*", "", $2); print $2, $4 }' program.fdata | hottest)" "$(<wanted)"
	$BOLT/llvm-bolt program -data program.fdata -reorder-functions=exec-count -o rewritten >rewriting
	has '[3-9] out of [0-9]+ functions in the binary .* have non-empty execution profile' rewriting
	# BOLT drops the no-ops that the loops are padded with, so they run far faster.
	record --user ./rewritten 3000
	report
	same "$(value '.rows[:3][].symbol')" "$(<wanted)"
}

run_tests "$@"
