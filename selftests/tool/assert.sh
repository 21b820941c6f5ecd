# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Assertions. None passes on input that is empty, missing or malformed; helpers.sh shows that.

# jq 1.6 takes long to start: in a guest, that would be most of each test's time.
if command -v gojq >/dev/null; then
	jq() {
		gojq "$@"
	}
fi

# The mark makes a failure count even inside $(...), or on the left of a pipe or of ||.
fail() {
	echo "$*" >&2
	: >"${FAIL_MARK:-/dev/null}"
	exit 1
}

# shellcheck disable=SC2016
JQ_HELP='def some(what): [what] | if . == [] then error("nothing to judge") else . end;
	def all(what; test): some(what) | any(.[]; test | not) | not;
	def all(test): all(.[]; test);
	def rows($name): some(.rows[]) | map(select(.symbol == $name));
	def share($name): [rows($name)[] | .percent * 1] | add // 0;
	def total($name): [rows($name)[] | .total_percent * 1] | add // 0;
	def noted($words): .notes | any(.[]; contains($words));
	def notes_but_of_waiting: .notes | map(select(contains("most of its time waiting") | not));'

# Stops at a key that the filter names, outside its strings, and that the input has nowhere.
# shellcheck disable=SC2016
JQ_KEYS='(([$filter | gsub("\"(\\\\.|[^\"\\\\])*\""; "") | scan("\\.([A-Za-z_]\\w*)")[0]] | unique) -
	([.. | objects | keys[]] | unique) | if . == [] then empty else error("no key \(.)") end), .'

has_content() {
	[ -s "${1:-}" ] || fail "'${1:-}' is missing or empty"
}

# results FILTER FILE: as one array. To jq, null is less than any number, so the operands of a
# comparison are multiplied by 1, which null cannot be.
results() {
	local filter=$1 operator

	has_content "$2"
	for operator in '<' '<=' '>' '>='; do
		filter=${filter// $operator / * 1 $operator 1 * }
	done
	jq -cs --arg filter "$1" "$JQ_HELP some(some(.[])[] | ($JQ_KEYS) | ($filter))" "$2" ||
		fail "cannot apply '$1' to $2"
}

# value FILTER [FILE]: prints what it gives, which must be something, and not null.
value() {
	local given

	given=$(results "$1" "${2-report.json}") || exit
	jq -r '.[] | if . == null then error("null") else . end' <<<"$given" || fail "'$1' gives null"
}

# holds FILTER [FILE]: each of its results is true.
holds() {
	local file=${2-report.json} given

	given=$(results "$1" "$file") || exit
	[[ $given =~ ^\[true(,true)*\]$ ]] ||
		fail "not true: $1 in $(jq -r 'if type == "object" and .rows then { samples, notes, rows: .rows[:5] } else . end |
			tojson[:3000]' "$file")"
}

# near WHAT FILTER WANTED MARGIN: also shows the figure.
near() {
	local seen

	seen=$(value "$2") || exit
	echo "$1: $seen (wanted $3 +- $4)"
	figure holds "($seen) - ($3) | fabs <= ($4)"
}

# matches GREP_OPTION PATTERN FILE: as grep, but a bad pattern or file ends the test.
matches() {
	local status=0

	[ -n "$2" ] || fail "the pattern is empty"
	has_content "$3"
	LC_ALL=C grep -aqE "$1" -- "$2" "$3" || status=$?
	[ $status -le 1 ] || fail "'$2' is no pattern"
	return $status
}

has() {
	matches -s "$1" "$2" || fail "no '$1' in: $(head -c 2000 "$2")"
}

# The file has lines, and none of them matches.
lacks() {
	! matches -s "$1" "$2" || fail "'$1' in: $(LC_ALL=C grep -aE -- "$1" "$2" | head -n 3)"
}

# The file has lines, and all of them match.
only() {
	! matches -v "$1" "$2" || fail "not like '$1': $(LC_ALL=C grep -avE -- "$1" "$2" | head -n 3)"
}

is_empty() {
	[ -f "${1:-}" ] || fail "'${1:-}' is missing"
	[ ! -s "$1" ] || fail "$1 is not empty: $(head -c 2000 "$1")"
}

# says_nothing COMMAND...: and succeeds.
says_nothing() {
	local said

	[ $# -gt 0 ] || fail "there is nothing to run"
	said=$("$@" 2>&1) || fail "$1 failed: $said"
	[ -z "$said" ] || fail "$1 said: $said"
}

same() {
	[[ $# = 2 && $2 = *[![:space:]]* ]] || fail "there is nothing to compare '$1' with"
	[ "$1" = "$2" ] || fail "got '$1', wanted '$2'"
}

# refuses STATUS PATTERN COMMAND...: with that status, one such line, and no output.
refuses() {
	local status=0

	"${@:3}" >stdout 2>stderr || status=$?
	has "$2" stderr
	same "$status $(wc -l <stderr) $(wc -c <stdout)" "$1 1 0"
}

# await COMMAND...: until it succeeds.
await() {
	local end=$((SECONDS + ${AWAIT_SECONDS:-120}))

	[ $# -gt 0 ] || fail "there is nothing to wait for"
	while [ $SECONDS -lt $end ]; do
		! "$@" || return 0
		sleep 0.1
	done
	fail "never true: $*"
}
