#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Files of format 1, which every later version must read the same. Runs on the host.
# They were recorded in an x86-64 guest under --icount, from static builds of the workloads
# shares and operands; cut.data is plain.data, cut within its names. Never make them anew.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

SAMPLES=$SELFTESTS/data/format-1

# A later version may add keys to an object, but changes no value and no list.
# shellcheck disable=SC2016
DIFFERENCES='def differences($seen; $path):
		if type != ($seen | type) or (type == "array" and length != ($seen | length)) then
			"\($path) has another type or length"
		elif type == "object" or type == "array" then
			keys[] as $key | .[$key] | differences($seen[$key]; "\($path)/\($key)")
		else
			select(. != $seen) | "\($path) is \($seen), not \(.)"
		end;
	differences($now[0]; "")'

# agrees NAME EXPECTED COMMAND...
agrees() {
	ev5prof "${@:3}" -i "$SAMPLES/$1.data" --json >report.json
	jq -r --slurpfile now report.json "$DIFFERENCES" "$SAMPLES/$1.$2.json" >differences
	is_empty differences
}

reads_the_same() {
	agrees "$1" report report --limit 5
	agrees "$1" address report --by address --limit 5
	agrees "$1" thread report --by thread
	ev5prof export -f folded -i "$SAMPLES/$1.data" 2>/dev/null | diff - "$SAMPLES/$1.folded"
}

test_plain() {
	reads_the_same plain
}

test_stacks_and_two_sources() {
	reads_the_same stacks
}

test_aggregated() {
	reads_the_same aggregated
}

test_zoom() {
	reads_the_same zoom
}

test_values() {
	reads_the_same values
	agrees values values values --limit 2
}

test_cut() {
	reads_the_same cut
	holds 'noted("is cut after byte")'
}

test_they_merge_by_name_and_as_a_series() {
	local sum

	sum=$(jq -s 'map(.samples) | add' "$SAMPLES"/{plain,stacks,aggregated}.report.json)
	report -i "$SAMPLES/plain.data" -i "$SAMPLES/stacks.data" -i "$SAMPLES/aggregated.data"
	holds ".samples == $sum and .aggregated and (rows(\"sixty\") | length == 1)"
	near "sixty's share" 'share("sixty")' 60 3
	mkdir series
	cp "$SAMPLES/plain.data" series/guest-20260101T000000.000000Z.ev5prof
	cp "$SAMPLES/stacks.data" series/guest-20260101T000100.000000Z.ev5prof
	cp "$SAMPLES/zoom.data" series/guest-20260101T000200.000000Z.ev5prof.draft
	ev5prof export -f folded -i series -i - <"$SAMPLES/aggregated.data" >lines 2>notes
	has 'different intervals, so each count is of [0-9]+ ns' notes
	near "sixty's share of the folded counts" \
		"$(awk '{ all += $NF } /;sixty / { some += $NF } END { print 100 * some / all }' lines)" 'share("sixty")' 0.001
}

test_each_opens_by_command_and_by_several_keys() {
	local file

	for file in "$SAMPLES"/*.data; do
		report "$file" --by command
		holds '(.rows | length == 1) and .rows[0].command != "" and .rows[0].samples == .samples'
		report "$file" --by ' Command, symbol,' --state running --busy
		holds '.by == "command,symbol" and ([.rows[].samples] | add) == .samples and .filtered == 0'
	done
}

test_those_with_times_open_by_time() {
	local name slice

	for name in plain stacks cut values; do
		report "$SAMPLES/$name.data" --by time
		holds '([.rows[].samples] | add) == .samples and (.rows | length) >= 40 and (.rows | length) <= 101'
		slice=$(value '.rows[20] | "\(.time) \(.samples) \(.hottest.samples)"')
		report "$SAMPLES/$name.data" --time "${slice%% *}"
		same "$(value '"\(.samples) \(.rows[0].samples)"')" "${slice#* }"
	done
	report "$SAMPLES/plain.data" --by time,symbol --slice 100ms -n 1
	holds '.rows[1].time == "0.1s-0.2s" and .rows[1].symbol == "sixty"'
}

test_the_one_with_stacks_opens_as_a_tree() {
	report "$SAMPLES/stacks.data" --tree --fold 20%
	holds '([.rows[].samples] | add) == .samples and all(.rows[]; .folded > 0 or .total_percent >= 20)'
	near "sixty's total" 'total("sixty")' 60 3
	report "$SAMPLES/stacks.data" --inverted --without sixty
	holds '.tree == "inverted" and .rows[0].symbol == "thirty" and .filtered > .samples'
}

test_they_are_told_what_they_lack() {
	local option

	refuses 1 'no times: .*without --aggregate' ev5prof report "$SAMPLES/aggregated.data" --by time
	refuses 1 'no times' ev5prof report "$SAMPLES/zoom.data" --by symbol,time
	refuses 1 'no stacks: record it with -g' ev5prof report "$SAMPLES/plain.data" --tree
	for option in --by=state --by=waker --state=waiting '--state=Asleep, blocked'; do
		refuses 1 'record it with --wall' ev5prof report "$SAMPLES/plain.data" "$option"
	done
}

test_what_no_report_can_be_is_wrong_usage() {
	refuses 2 "or waker, not ''" ev5prof report --by ,
	refuses 2 'has time twice' ev5prof report --by time,time
	refuses 2 'goes with --by time' ev5prof report --slice 1s
	refuses 2 'at least 1us' ev5prof report --by time --slice 0
	refuses 2 'give a longer --slice' ev5prof report "$SAMPLES/plain.data" --by time --slice 1us
	refuses 2 'goes without --by' ev5prof report --tree --by line
	refuses 2 'fold takes a percentage' ev5prof report --fold -1
	refuses 2 "stopped or waiting, not 'idle'" ev5prof report --state idle
}

run_tests "$@"
