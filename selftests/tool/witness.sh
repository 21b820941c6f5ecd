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

# symbols_of FILE: lines of its name, an address, a type and a symbol.
symbols_of() {
	local id

	id=$(readelf -n "$1" | awk '/Build ID/ { print $3 }')
	{
		nm -D --defined-only "$1"
		nm --defined-only "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" 2>/dev/null || :
	} | sed "s/^/${1##*/} /"
}

# list_aliases [KALLSYMS]: into addresses.json, by object and name. Programs, their libraries and the kernel
# have several names for many functions, and the two tools choose differently.
# shellcheck disable=SC2120
list_aliases() {
	local file programs=(/usr/bin/{python3,perl} /bin/bash)

	{
		sed 's/^/[kernel] /' "$@" </dev/null
		for file in "${programs[@]}" $(ldd "${programs[@]}" | grep -oE '/[^ ]*\.so[^ ]*' | sort -u); do
			symbols_of "$(readlink -f "$file")"
		done
	} | awk '{ sub(/@.*/, "", $4); printf "%s\"%s %s\": \"%s\"", (NR > 1 ? "," : "{"), $1, $4, $2 }
		END { print "}" }' >addresses.json
}
