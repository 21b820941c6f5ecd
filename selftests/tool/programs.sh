#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Real programs from the distribution, which have no frame pointers, and perf as a witness.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/tool/witness.sh
. "$SELFTESTS/tool/witness.sh"

PYTHON=(/usr/bin/python3 -S -c '
import json, re
data = [{"id": i, "name": "item%d" % i, "tags": list(range(i % 7))} for i in range(3000)]
for _ in range(3):
    text = json.dumps(data)
    data = sorted(json.loads(text), key=lambda item: item["name"])
    words = len(re.findall(r"[a-z]+\d+", text))')

make_input() {
	head -c "$1" /usr/bin/python3 >input
}

# check_whole_stacks PROGRAM COMMAND...: PROGRAM's stacks reach its entry point or are marked, and
# its functions' totals are those that the unwind tables alone give.
check_whole_stacks() {
	local name=${1##*/} entry

	entry=$(readelf -h "$1" | awk '/Entry point/ { print $4 }')
	record --user --stacks dwarf -o dwarf.data "${@:2}" >/dev/null
	ev5prof report --json -i dwarf.data --process "$name" >dwarf.json
	record --user -g "${@:2}" >/dev/null
	ev5prof export -f folded --process "$name" >stacks
	awk -F';' -v entry="+$entry" '
		{ count = $NF; sub(/.* /, "", count); sub(/ [0-9]+$/, "", $2); all += count }
		$2 ~ /^(_start|_dl_start_user|ld-linux.*|(__)?clone3?|libc.so.6.0x.*)$/ || index($2, entry) { whole += count; next }
		$2 != "[cut]" { unmarked += count }
		END { printf "{ \"whole\": %f, \"unmarked\": %d }", 100 * whole / all, unmarked }' stacks >report.json
	near "$name: percent whole" .whole 100 1
	holds '.unmarked == 0'
	report --process "$name"
	near "$name: bytes per sample" "$(stat -c %s ev5prof.data) / .kept" 0 85
	holds '.lost == 0'
	jq -s . report.json dwarf.json >both.json
	mv both.json report.json
	# shellcheck disable=SC2016
	near "$name: the largest difference in a total, in standard deviations" '
		(1 / .[0].samples + 1 / .[1].samples) as $steps | .[1] as $dwarf |
		[.[0].rows[] | select(.total_percent > 10 and .total_percent < 90) | .symbol as $symbol |
			(.total_percent - ($dwarf | total($symbol)) | fabs) /
			(.total_percent * (100 - .total_percent) * $steps | sqrt)] | max' 0 4
}

test_stacks_of_python_reach_their_entry_point() {
	needs_native /usr/bin/python3 readelf
	load_exact
	check_whole_stacks /usr/bin/python3 "${PYTHON[@]}"
}

test_stacks_of_xz_and_perl_reach_their_entry_point() {
	needs_native xz perl readelf
	load_exact
	make_input 200k
	check_whole_stacks "$(command -v xz)" xz -c input
	# shellcheck disable=SC2016
	check_whole_stacks "$(command -v perl)" perl -e '$seen{$_ * $_ % 5003} .= sprintf("%x", $_) for 1 .. 100000'
}

# The package of the server would start it on the host. That of its tools has the same program.
test_stacks_of_redis_reach_their_entry_point() {
	needs_native redis-check-rdb redis-benchmark readelf
	load_exact
	ln -s "$(command -v redis-check-rdb)" redis-server
	# shellcheck disable=SC2016
	check_whole_stacks ./redis-server sh -c './redis-server --port 0 --unixsocket $0 --save "" &
		until redis-cli -s $0 ping 2>/dev/null; do sleep 0.01; done
		redis-benchmark -s $0 -c 1 -n 600 -q -t lrange_300; redis-cli -s $0 shutdown; wait' /tmp/redis.socket
	holds '.[0] | total("lrangeCommand") > 30'
}

compare_with_perf() {
	guest perf record -q -e cpu-clock:u -c 65536 -o perf.data -- "$@" >/dev/null
	perfs_rows
	record --user "$@" >/dev/null
	report
	jq -f "$SELFTESTS/tool/agreement.jq" --slurpfile perf perf.json \
		--slurpfile addresses addresses.json report.json >agreement.json
	echo "$1: $(value 'map("\(.symbol) \(.ours)/\(.theirs)") | join(", ")' agreement.json)"
	holds 'length >= 10 and all(.[]; .agrees)' agreement.json
}

test_the_top_ten_functions_agree_with_perf() {
	needs_native perf /usr/bin/python3 nm readelf
	load_exact
	list_aliases
	compare_with_perf "${PYTHON[@]}"
	# shellcheck disable=SC2016
	compare_with_perf bash -c 'for ((i = 0; i < 6000; i++)); do text=${i//1/one}$((i * i)); done'
	compare_with_perf jq -n '[range(20000) | { key: tostring, value: . }] | from_entries | length'
}

test_a_recorder_that_lacks_memory_fails_and_leaves_nothing_running() {
	load_exact
	guest "$WORK/embedder" starved >report.json
	cat report.json
	holds '.errors > 50'
	same "$(ls)" $'ev5prof.data\nev5prof.data.old\nreport.json'
	! is_running time || fail "the source still runs"
	report
	holds '.complete and .rows[0].symbol == "inside"'
}

run_tests "$@"
