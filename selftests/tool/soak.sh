#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A collector under all that a server can do to it at once. 'make soak' is the long form.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

PROGRAMS=${SOAK_PROGRAMS:-600}
RUNS=10
# Of ten runs, about two hang and three fail. Their number is the seed, and the first gets through.
# shellcheck disable=SC2016
HOOK='echo >>runs; case $(cksum <runs | cut -d" " -f1) in *[09]) exec sleep 600 ;; *[124]) exit 1 ;; esac; echo "$1" >>sent'

# A line of what the status shows, and of how long that took.
look() {
	local began=${EPOCHREALTIME/./}

	ask status || [ $? = 3 ]
	echo "{ \"ms\": $(((${EPOCHREALTIME/./} - began) / 1000)), \"status\": $(<status.json) }" >>looks.json
}

# disturb ROUND
disturb() {
	case $(($1 % 16)) in
	3) cat /dev/zero >disk/filler 2>/dev/null || : ;;
	5) date -s '-3 hours' >/dev/null ;;
	9) rm disk/filler ;;
	12) date -s '+5 hours' >/dev/null ;;
	esac
}

test_nothing_wedges_it_and_nothing_is_lost() {
	local round=0 churn began

	runs_in_the_guest
	[ -e "$WORK/churn" ] || skip "needs its programs, which are for x86-64"
	load_exact
	mkdir disk programs
	mount -t tmpfs -o size=32m disk disk
	mount -t tmpfs programs programs
	trap 'end_jobs; umount -l disk programs; rm -f /tmp/perf-*.map' EXIT
	cp "$WORK/brief" "$(command -v ev5prof)" programs
	PATH=$PWD/programs:$PATH
	ulimit -n 64
	collect -g -s time@1ms --every 2s --dir disk/series --keep all --exec "$HOOK" --exec-timeout 2s
	(cd programs && exec "$WORK/churn" brief "$PROGRAMS" $RUNS) &
	churn=$!
	while kill -0 $churn 2>/dev/null || [ $((round % 16)) != 15 ]; do
		disturb $((++round))
		look
		sleep 0.5
	done
	wait $churn
	began=$SECONDS
	ask stop
	[ $((SECONDS - began)) -le 30 ]
	jq -s . looks.json >report.json
	near "the slowest status, in ms" 'map(.ms) | max' 0 1000
	near "the most memory, in MiB" 'map(.status.resident_bytes) | max / 1048576' 0 32
	near "the most descriptors" 'map(.status.bounds.descriptors.used) | max' 0 48
	[ "$PROGRAMS" -lt 5000 ] || near "the last third's memory to the middle one's" \
		'map(.status.resident_bytes) | (.[length * 2 / 3 | floor:] | max) / (.[length / 3 | floor:length * 2 / 3 | floor] | max)' 1 0.15
	holds 'any(.[].status.problems[]; contains("could not be written"))'
	report -i disk/series --idle
	echo "$((PROGRAMS * RUNS)) processes, $round looks, $(value .samples) samples, $(value .lost) lost, $(wc -l <sent) files sent"
	same "$(value '.samples + .lost')" "$(counter samples)"
	report -i disk/series --process brief --object brief --object '[anon]' --object '[unknown]'
	near "percent named in the programs" 'share("briefly") + share("jitted") + share("begin") + share("_start")' 100 1
	holds ".samples > $PROGRAMS * $RUNS / 5 and share(\"jitted\") > 8"
	# A run that was killed just as it ended is repeated, and so is next to itself.
	same "$(uniq sent | xargs -n 1 basename)" "$(awk '$1 == "d" { print $3 }' disk/series/.ev5prof-* | head -n "$(uniq sent | wc -l)")"
}

run_tests "$@"
