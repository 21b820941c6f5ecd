# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the suites in this folder share. They are started by ./run.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/../tool/lib.sh"

# use NAME...: those profiles are the inputs of what follows.
use() {
	local name

	INPUTS=()
	for name; do
		INPUTS+=(-i "$PROFILES/$name.data")
	done
}

# export_as FORMAT [OPTION...]: to the format's own file.
export_as() {
	ev5prof export "${INPUTS[@]}" -f "$@" 2>export.log || fail "$(cat export.log)"
}

# "COUNT NAME" lines, in order of name, with those of one name added up.
by_name() {
	awk '{ count = $1; sub(/^ *[0-9]+ /, ""); sums[$0] += count }
		END { for (name in sums) if (sums[name]) print sums[name], name }' | LC_ALL=C sort -k 2
}

# reported [OPTION...]: the report's functions, in that form.
# shellcheck disable=SC2120
reported() {
	report "${INPUTS[@]}" "$@"
	value '.rows[] | "\(.samples) \(.symbol)"' | by_name
}
