# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# perf as a witness. PERF names the one to use, and the default is the distribution's.

PERF=${PERF:-perf}

# Its report of perf.data, as perf.json.
perfs_rows() {
	"$PERF" ${PERF_BUILDID_DIR:+--buildid-dir "$PERF_BUILDID_DIR"} report -q -i perf.data --stdio --no-children -g none \
		--no-demangle -F sample,dso,sym -t $'\t' 2>/dev/null |
		jq -Rs '[split("\n")[] | split("\t") | select(length == 3) | map(gsub("^ +| +$"; "")) |
			{ samples: (.[0] | tonumber), object: .[1], symbol: .[2][4:] }]' >perf.json
}

# list_aliases [KALLSYMS]: into addresses.json. Python, the C library and the kernel have several names for many
# functions, and the two tools choose differently.
# shellcheck disable=SC2120
list_aliases() {
	local file id

	{
		cat "$@" </dev/null
		for file in /usr/bin/python3 "$(ldd /usr/bin/python3 | awk '$1 ~ /^libc\.so/ { print $3 }')"; do
			id=$(readelf -n "$file" | awk '/Build ID/ { print $3 }')
			nm -D --defined-only "$file"
			nm --defined-only "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" 2>/dev/null || :
		done
	} | awk '{ sub(/@.*/, "", $3); printf "%s\"%s\": \"%s\"", (NR > 1 ? "," : "{"), $3, $1 }
		END { print "}" }' >addresses.json
}
