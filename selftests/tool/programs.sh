#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Real programs from the distribution, which have no frame pointers, and perf as a witness.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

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

# Those that begin at the entry point of the program or of its dynamic loader, uncut.
check_whole_stacks() {
	local entry

	entry=$(readelf -h "$(command -v "$1")" | awk '/Entry point/ { print $4 }')
	record --user --stacks dwarf "$@" >/dev/null
	ev5prof export -f folded >stacks
	report
	near "$1: percent whole" "$(awk -F';' -v entry="+$entry" '
		{ count = $NF; sub(/.* /, "", count); sub(/ [0-9]+$/, "", $2); all += count }
		$2 ~ /^(_start|_dl_start_user|ld-linux.*)$/ || index($2, entry) { whole += count }
		END { print 100 * whole / all }' stacks)" 100 1
	near "$1: bytes per sample" "$(stat -c %s ev5prof.data) / .samples" 0 85
	holds '.lost == 0'
}

test_stacks_of_python_and_xz_reach_their_entry_point() {
	needs /usr/bin/python3 xz readelf
	load_exact
	make_input 400k
	check_whole_stacks xz -c input
	check_whole_stacks "${PYTHON[@]}"
}

# The C library has several names for many functions, and the two tools choose differently.
list_aliases() {
	local library id

	library=$(ldd /usr/bin/python3 | awk '$1 ~ /^libc\.so/ { print $3 }')
	id=$(readelf -n "$library" | awk '/Build ID/ { print $3 }')
	{
		nm -D --defined-only "$library"
		nm --defined-only "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" 2>/dev/null || :
	} | awk '{ sub(/@.*/, "", $3); printf "%s\"%s\": \"%s\"", (NR > 1 ? "," : "{"), $3, $1 }
		END { print "}" }' >addresses.json
}

compare_with_perf() {
	perf record -q -e cpu-clock:u -c 65536 -o perf.data -- "$@" >/dev/null
	perf report -q -i perf.data --stdio --no-demangle -F sample,dso,sym -t $'\t' 2>/dev/null |
		jq -Rs '[split("\n")[] | split("\t") | select(length == 3) | map(gsub("^ +| +$"; "")) |
			{ samples: (.[0] | tonumber), object: .[1], symbol: .[2][4:] }]' >perf.json
	record --user "$@" >/dev/null
	report
	jq -f "$SELFTESTS/tool/agreement.jq" --slurpfile perf perf.json \
		--slurpfile addresses addresses.json report.json >agreement.json
	echo "$1: $(value 'map("\(.symbol) \(.ours)/\(.theirs)") | join(", ")' agreement.json)"
	holds 'length >= 10 and all(.[]; .agrees)' agreement.json
}

test_the_top_ten_functions_agree_with_perf() {
	needs perf /usr/bin/python3 nm readelf
	load_exact
	list_aliases
	compare_with_perf "${PYTHON[@]}"
	# shellcheck disable=SC2016
	compare_with_perf bash -c 'for ((i = 0; i < 6000; i++)); do text=${i//1/one}$((i * i)); done'
	compare_with_perf jq -n '[range(20000) | { key: tostring, value: . }] | from_entries | length'
}

run_tests "$@"
