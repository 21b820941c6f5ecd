#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How the tool treats terminals, pipes and the files that it writes.

# shellcheck source=selftests/export/lib.sh
. "$(dirname "$0")/lib.sh"

ESCAPE=$'\033'
unset NO_COLOR COLUMNS

# on_terminal WIDTH COMMAND: what it shows there.
on_terminal() {
	TERM=xterm SHELL=/bin/bash script -qec "stty cols $1; $2" /dev/null </dev/null | tr -d '\r'
}

test_tables_fit_a_terminal_and_a_file_gets_everything() {
	local width command

	ln -s "$PROFILES"/{awkward,crowd}.data .
	for width in 70 80; do
		for command in 'report -i crowd.data' 'report -i crowd.data --by address' \
			'diff crowd.data awkward.data'; do
			on_terminal $width "NO_COLOR=1 ev5prof $command" >screen
			[ "$(LC_ALL=C.UTF-8 wc -L <screen)" -le $width ] || fail "too wide: $(cat screen)"
		done
	done
	has ' 40.00% .* </script>.*\.\.$' screen
	on_terminal 30 'NO_COLOR=1 ev5prof report -i awkward.data' >screen
	has 'onerror=alert\(1\)>$' screen
	COLUMNS=40 ev5prof diff crowd.data awkward.data >file
	has 'onerror=alert\(1\)>$' file
}

test_colour_is_for_a_terminal_that_wants_it() {
	local command="ev5prof diff ${PROFILES@Q}/first.data ${PROFILES@Q}/slower.data"

	on_terminal 100 "$command" >screen
	has "$ESCAPE\[31m.*thirty" screen
	on_terminal 100 "NO_COLOR=1 $command; TERM=dumb $command; $command | cat" >screen
	same "$(grep -c thirty screen)" 3
	lacks "$ESCAPE" screen
}

test_a_closed_pipe_ends_it_quietly() {
	local handling status command

	use wide
	for handling in - ''; do
		for command in report script; do
			(
				# shellcheck disable=SC2064
				trap "$handling" PIPE
				status=0
				ev5prof $command "${INPUTS[@]}" 2>errors | head -n 1 >/dev/null || status=$?
				same "$status $(cat errors)" '141 '
			)
		done
	done
	refuses 1 'cannot write the output: No space' sh -c 'ev5prof --version >/dev/full'
}

test_progress_shows_after_a_second_and_only_on_a_terminal() {
	local slowly="{ sleep 1.5; cat ${PROFILES@Q}/first.data; } | ev5prof export -f html -i - -o page"

	on_terminal 80 "$slowly" >screen &
	bash -c "$slowly" 2>errors
	wait
	has "$ESCAPE\[K[a-z ]+(: [0-9]+%|\.\.\.)$ESCAPE\[K" screen
	is_empty errors
}

test_binary_formats_stay_off_a_terminal() {
	local format

	cp "$PROFILES/first.data" ev5prof.data
	for format in perf pprof gmon html firefox; do
		on_terminal 80 "ev5prof export -f $format -o -; echo status \$?" >screen
		same "$(xargs <screen)" "ev5prof: $format is not for a terminal: name a file with -o status 2"
		ev5prof export -f $format 2>/dev/null
	done
	same "$(echo ev5prof.[hjp]* ./*.out perf.data)" 'ev5prof.html ev5prof.json.gz ev5prof.pb.gz ./gmon.out perf.data'
}

test_a_profile_is_never_overwritten() {
	cp "$PROFILES/first.data" ev5prof.data
	cp ev5prof.data perf.data
	ln -s ev5prof.data link
	refuses 1 'link is a profile itself' ev5prof export -f html -o link
	refuses 1 'perf.data is a profile itself' ev5prof export -f perf -i perf.data
	cmp ev5prof.data "$PROFILES/first.data"
	cmp ev5prof.data perf.data
}

test_a_failed_export_leaves_the_old_file_and_nothing_else() {
	use first
	mkdir out
	echo good >out/file
	refuses 1 'cannot open absent' ev5prof export -f html -i absent -o out/file
	(
		ulimit -f 4
		refuses 1 'cannot write out/file: File too large' \
			ev5prof export -f perf "${INPUTS[@]}" -o out/file
	)
	ln -s /dev/full full.json.gz
	refuses 1 'cannot write .*: No space' ev5prof export "${INPUTS[@]}" -o full.json.gz
	mkfifo stalled
	ev5prof export -f html -i stalled -o out/file &
	exec 3>stalled
	kill $!
	wait $! || :
	same "$(echo out/*) $(cat out/file)" 'out/file good'
	refuses 1 'cannot write absent/file: No such' ev5prof export -f html "${INPUTS[@]}" -o absent/file
}

test_a_link_and_a_mode_outlast_an_export() {
	use first
	install -m 600 /dev/null private
	ln -s private link
	export_as folded -o link
	same "$(readlink link) $(stat -c %a private)" 'private 600'
	has ';forty [0-9]+$' private
}

test_no_export_is_more_open_than_its_profile() {
	local format

	umask 022
	install -m 600 "$PROFILES/crowd.data" ev5prof.data
	for format in perf pprof html gmon folded firefox; do
		ev5prof export -f $format -o $format 2>/dev/null
	done
	ev5prof export -f folded >redirected 2>/dev/null
	ev5prof diff ev5prof.data ev5prof.data -o changes.html
	stat -c '%a %n' -- * >.modes
	only '^[67]00 ' .modes
	has ' perf.symbols$' .modes
	chmod 664 html
	ev5prof export -f html -o html 2>/dev/null
	same "$(stat -c %a html)" 600
}

test_exports_with_kernel_addresses_are_private_even_if_their_profile_is_not() {
	local format

	umask 022
	install -m 644 "$PROFILES/first.data" ev5prof.data
	for format in perf pprof html; do
		ev5prof export -f $format -o $format 2>/dev/null
	done
	same "$(stat -c %a perf pprof html | xargs)" '600 600 644'
}

run_tests "$@"
