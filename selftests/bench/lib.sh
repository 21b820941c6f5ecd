# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What the benchmarks in guests share. Under --icount, a nanosecond is an instruction.
set -euo pipefail

BUILT=$(readlink -f "$(dirname "$(command -v ev5prof)")/..")
TIMED=$BUILT/selftests/timed
FLOOR=$(dirname "$EV5PROF_KO")/selftests/bench/floor/floor.ko
# With this clock, the granted interval nearest to 10 kHz is a whole number of nanoseconds.
CLOCK_MHZ=2000 PERIOD=98304 SOURCE=time@98us PERF_EVENT=cpu-clock
FORMAT='%-40s %9s %11s %9s %10s\n'
WORKLOAD=("$TIMED" 3000)
# Empty for the command alone.
TARGET=(-a)

calculate() {
	awk "BEGIN { printf \"$1\", $2 }"
}

# per_sample NS: the workload was interrupted once in each period.
per_sample() {
	calculate %.0f "($1 - $BARE) / ($1 / $PERIOD)"
}

# begin TITLE [FLOOR_PARAMETER]: times the workload alone, and with the floor.
begin() {
	"${WORKLOAD[@]}" >/dev/null
	BARE=$("${WORKLOAD[@]}")
	insmod "$FLOOR" period=$PERIOD "${@:2}"
	FLOOR_COST=$(per_sample "$("${WORKLOAD[@]}")")
	rmmod floor
	# shellcheck disable=SC2059
	printf "\n$FORMAT$FORMAT" "$1" 'In all' 'Above floor' 'Of peer' 'File bytes' \
		'the floor' "$FLOOR_COST" 0 '' ''
}

# row NAME NS BYTES_PER_SAMPLE [peer]
row() {
	local cost ratio=''

	cost=$(per_sample "$2")
	if [ $# -gt 3 ]; then
		PEER=$((cost - FLOOR_COST))
	else
		ratio=$(calculate %.2f "($cost - $FLOOR_COST) / $PEER")
	fi
	# shellcheck disable=SC2059
	printf "$FORMAT" "$1" "$cost" $((cost - FLOOR_COST)) "$ratio" "$3"
}

perf_samples() {
	perf report -i perf.data --stats 2>/dev/null | awk '$1 == "SAMPLE" { print $3; exit }'
}

# shellcheck disable=SC2120
with_perf() {
	local taken

	taken=$(perf record -B -N --no-bpf-event "${TARGET[@]}" -e $PERF_EVENT -c $PERIOD -o perf.data "$@" \
		-- "${WORKLOAD[@]}" 2>log)
	row "$(xargs <<<"perf record ${TARGET[*]} $*")" "$taken" "$(calculate %.1f "$(stat -c %s perf.data) / $(perf_samples)")" peer
}

# shellcheck disable=SC2120
with_ev5prof() {
	local taken

	taken=$(ev5prof record "${TARGET[@]}" -s $SOURCE "$@" -- "${WORKLOAD[@]}" 2>log)
	grep -qE '^ev5prof: [0-9]+ samples, 0 lost[;,]' log || cat log
	row "$(xargs <<<"ev5prof record ${TARGET[*]} $*")" "$taken" \
		"$(calculate %.2f "$(stat -c %s ev5prof.data) / $(awk 'END { print $2 }' log)")"
}

# A program's work depends a little on its addresses, which would show as a profiler's cost.
echo 0 >/proc/sys/kernel/randomize_va_space
# So would khugepaged's, which comes by every ten seconds.
echo never >/sys/kernel/mm/transparent_hugepage/enabled
SHARED=$PWD
# The guest of another architecture has no perf, and starts in a folder that holds one.
if [ -x usr/bin/perf ]; then
	PATH=$PATH:$SHARED/usr/bin
	export LD_LIBRARY_PATH=$SHARED/usr/lib/aarch64-linux-gnu:$SHARED/lib/aarch64-linux-gnu
fi
cd "$(mktemp -d)" || exit
