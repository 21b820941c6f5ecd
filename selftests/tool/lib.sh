# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What the tool's tests share. Each function named test_* runs in an empty folder
# and ends at its first failing command. Arguments choose tests by a part of the name.
#
# Under vm/with-guest the tests run on the host, where reading and judging are quick, and only
# what needs the module goes to the guest. Anywhere else, this machine is the guest.

SELFTESTS=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/..")
WORK=${EV5PROF_WORK:-$(readlink -f "$(dirname "$(command -v ev5prof)")/../selftests")}
SUITE=$(readlink -f "$0")
SKIPPED=77
# Without --icount, a fast host runs a spinner's "millisecond" in a hundredth of one. This still gets dozens of samples.
MANY_INTERVALS=("$WORK/shares" 5000)
# shellcheck disable=SC1091
. "$WORK/ktap_helpers.sh"
# shellcheck source=selftests/tool/assert.sh
. "$SELFTESTS/tool/assert.sh"
# shellcheck source=selftests/vm/guest.sh
. "$SELFTESTS/vm/guest.sh"

ev5prof() {
	case ${1:-} in
	report | script | export | annotate | values | diff | archive) command ev5prof "$@" ;;
	*) guest ev5prof "$@" ;;
	esac
}
# A function would put a shell between a test and the recorder that it signals.
[ -n "${EV5PROF_GUEST:-}" ] || unset -f ev5prof

# For a test that has jobs in the background, or that needs more of its folder than the host's can do.
runs_in_the_guest() {
	[ -n "${EV5PROF_GUEST:-}" ] || return 0
	guest env "ONE_TEST=$TEST" "SKIP_REASON=$SKIP_REASON" "$SUITE"
	exit
}

skip() {
	echo "$*" >"$SKIP_REASON"
	exit $SKIPPED
}

# A part of the test cannot run. It goes on with the rest, and ends as skipped.
skip_part() {
	echo "$*" >"$SKIP_REASON"
}

# figure CHECK...: one that rests on the number of samples, or on how long a program took.
figure() {
	if [ "${EV5PROF_ICOUNT:-}" = 1 ] && [ "${EV5PROF_CHECKERS:-}" = 1 ]; then
		skip_part "cannot judge its figures where checkers slow each interrupt"
	else
		"$@"
	fi
}

needs_module() {
	if [ ! -e "${EV5PROF_KO:-}" ] || { [ -z "${EV5PROF_GUEST:-}" ] && [ $EUID != 0 ]; }; then
		skip "needs root, and the module's path in EV5PROF_KO"
	fi
}

# load [PARAMETER...]: a fresh module, by default the emulator. With HABITS set, the test PMU is there.
load() {
	needs_module
	# shellcheck disable=SC2016
	guest sh -ec '[ ! -d /sys/module/ev5prof ] || rmmod ev5prof
		[ ! -d /sys/module/test_pmu ] || rmmod test_pmu
		[ -z "$0" ] || insmod "$EV5PROF_TEST_PMU_KO" $0
		insmod "$EV5PROF_KO" backend=emu "$@"' "${HABITS:-}" "$@"
}

# The same for a test of shares. Its shortest interval of time is 65.536 us.
# shellcheck disable=SC2120
load_exact() {
	needs_icount
	load clock_mhz=1000 "$@"
}

# load_test_pmu HABIT...
load_test_pmu() {
	[ -n "${EV5PROF_TEST_PMU_KO:-}" ] || skip "needs the test PMU, which is for emulated x86 guests"
	HABITS="intel $*" load_exact backend=pmu
}

# For a test that goes by elapsed time. Under --icount an idle guest leaps to its next timer, so
# without a frequent one each wait for the host's files can take any time.
keep_time_from_leaping() {
	ev5prof start dcache-misses@1k >/dev/null
}

needs_icount() {
	[ "${EV5PROF_ICOUNT:-}" = 1 ] || skip "shares are exact only under --icount"
}

needs() {
	local program

	for program; do
		command -v "$program" >/dev/null || skip "needs $program"
	done
}

# For a test that runs the host's programs in the guest, or its binutils on the guest's programs.
needs_native() {
	[ "${EV5PROF_FOREIGN:-}" != 1 ] || skip "needs a guest of the host's architecture"
	needs "$@"
}

# builds TOOL...: for a test that compiles one of kinds/ as users would.
builds() {
	needs_native "$@"
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	load_exact
	KINDS=$SELFTESTS/kinds
}

needs_two_cpus() {
	[ "$(guest nproc)" -ge 2 ] || skip "needs two CPUs"
}

# record [OPTION...] COMMAND...: at the shortest interval of time.
record() {
	ev5prof record -s time@0 "$@" 2>record.log || fail "$(cat record.log)"
}

# report [OPTION...]: for the assertions.
# shellcheck disable=SC2120
report() {
	ev5prof report --json "$@" >report.json
}

# stacks_near PATTERN PERCENT MARGIN: of the samples, by their folded stacks, which it leaves in "stacks".
stacks_near() {
	ev5prof export -f folded >stacks 2>/dev/null
	has_content stacks
	PATTERN=$1 awk '{ all += $NF } $0 ~ ENVIRON["PATTERN"] { some += $NF }
		END { print 100 * some / all }' stacks >report.json
	near "$1" . "$2" "$3"
}

# While programs start and end, the kernel's page allocator can mask interrupts for a whole short
# interval. device/throttle.c shows that none is missed when that is ruled out.
keeps_up() {
	figure holds '.throttled == 0 and .missed <= .taken / 1000'
}

# collect OPTION...: a collector, whose id is $COLLECTOR. In the foreground of a job,
# so that it ends with the test.
collect() {
	rm -f collector.log
	ev5prof collector start --foreground "$@" 2>collector.log &
	COLLECTOR=$!
	await grep -qs 'runs as process' collector.log
}

ask() {
	ev5prof collector "$@" --json >status.json
}

# counter KEY: the module's own count for time.
counter() {
	ev5prof query time --json | jq ".$1"
}

# has_files COUNT FOLDER PATTERN
has_files() {
	[ "$(find "$2" -maxdepth 1 -name "$3" 2>/dev/null | wc -l)" -ge "$1" ]
}

is_running() {
	[[ $(ev5prof query "$1") = *'running every'* ]]
}

has_samples() {
	[[ $(ev5prof export -f folded "$@" 2>/dev/null) = *';'* ]]
}

end_jobs() {
	local job

	for job in $(jobs -p); do
		kill -9 "$job" 2>/dev/null || :
	done
	wait 2>/dev/null
}

# Returns the status of the test named TEST.
run_body() {
	local folder status

	folder=$(mktemp -d)
	FAIL_MARK=$folder.failed
	(
		set -eEo pipefail
		shopt -s inherit_errexit
		trap '[ $? = $SKIPPED ] || echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
		trap end_jobs EXIT
		cd "$folder"
		"$TEST"
	)
	status=$?
	[ ! -e "$FAIL_MARK" ] || status=1
	rm -rf "$folder" "$FAIL_MARK"
	return $status
}

run_test() {
	local log status name=${TEST#test_} began=$EPOCHREALTIME

	log=$(mktemp)
	SKIP_REASON=$log.skipped
	run_body >"$log" 2>&1
	status=$?
	[ $status != 0 ] || [ ! -e "$SKIP_REASON" ] || status=$SKIPPED
	[ $status != $SKIPPED ] || [ -s "$SKIP_REASON" ] || status=1
	sed 's/^/# /' "$log"
	[ -z "${EV5PROF_TIMES:-}" ] || ktap_print_msg "$name lasted $(((${EPOCHREALTIME/./} - ${began/./}) / 1000)) ms"
	case $status in
	0) ktap_test_pass "$name" ;;
	"$SKIPPED") ktap_test_skip "$name" && ktap_print_msg "because it $(cat "$SKIP_REASON")" ;;
	*) ktap_test_fail "$name" ;;
	esac
	rm -f "$log" "$SKIP_REASON"
}

run_tests() {
	local tests

	if [ -n "${ONE_TEST:-}" ]; then
		TEST=$ONE_TEST
		unset ONE_TEST
		run_body
		exit
	fi
	tests=$(grep -oE "^test_[a-z0-9_]*${1:-}[a-z0-9_]*" "$SUITE") || fail "no test has '${1:-}' in its name"
	ktap_print_header
	ktap_set_plan "$(wc -w <<<"$tests")"
	for TEST in $tests; do
		run_test
	done
	ktap_finished
}
