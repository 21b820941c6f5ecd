#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The assertions themselves: each passes on what is true, and fails on empty, missing and malformed input.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

fails() {
	! (FAIL_MARK=/dev/null && "$@") >/dev/null 2>&1 || fail "this passed: $*"
}

prepare() {
	: >empty
	echo '{ "samples": ' >malformed
	echo '{ "samples": 5, "lost": null, "notes": [], "rows": [{ "symbol": "f", "percent": 60 }] }' >report.json
	echo '{ "samples": 0, "notes": [], "rows": [] }' >rowless
	printf 'one\ntwo\n' >text
}

test_holds_and_value_need_a_file_of_json() {
	local file

	prepare
	holds '.samples == 5 and share("f") == 60 and share("g") == 0'
	same "$(value .samples)" 5
	for file in empty absent malformed ''; do
		fails holds true "$file"
		fails value 1 "$file"
	done
	fails holds '.samples =='
	fails holds ''
	fails value ''"'"
}

test_holds_judges_every_result_and_needs_one() {
	prepare
	fails holds 'false, true'
	fails holds 'true, false'
	fails holds '.rows[] | select(.symbol == "g") | true'
	fails holds .samples
	printf '%s\n' false true >two
	fails holds . two
}

test_a_missing_key_or_row_satisfies_nothing() {
	local filter

	prepare
	for filter in '.missed <= 1' '.lost <= 1' '.lost < 1' '1 >= .lost' '.missed == null' '.jitter | not' \
		'rows("g")[0].percent <= 1' 'total("f") == 0' 'all(.notes[]; false)' '.notes | all(false)'; do
		fails holds "$filter"
	done
	for filter in 'share("f") == 0' 'rows("f") == []' 'all(.rows[]; false)'; do
		fails holds "$filter" rowless
	done
	fails value .lost
	fails value '.notes[]'
}

test_near_needs_a_number() {
	prepare
	near samples .samples 4 1
	fails near samples .samples 3 1
	fails near missed .missed 0 1
	fails near lost .lost 0 1
	fails near samples .samples '' 1
	fails near samples .samples 5 ''
	rm report.json
	fails near zero 0 0 1
}

test_the_searches_need_a_file_and_a_pattern() {
	local search file

	prepare
	has one text
	lacks three text
	only 'one|two' text
	fails has three text
	fails lacks two text
	fails only one text
	for search in has lacks only; do
		for file in empty absent ''; do
			fails $search '.*' "$file"
			fails $search three "$file"
		done
		fails $search '(' text
		fails $search '' text
	done
}

test_is_empty_needs_the_file() {
	prepare
	is_empty empty
	fails is_empty text
	fails is_empty absent
	fails is_empty
}

test_says_nothing_needs_a_command_that_succeeds() {
	says_nothing true
	fails says_nothing false
	fails says_nothing echo word
	fails says_nothing find absent
	fails says_nothing
}

test_same_needs_something_to_compare() {
	same 1 1
	fails same 1 2
	fails same '' ''
	fails same ' ' ' '
	fails same 1
}

test_refuses_needs_its_status_and_its_one_line() {
	refuses 3 no sh -c 'echo no >&2; exit 3'
	fails refuses 3 no sh -c 'echo no >&2; exit 1'
	fails refuses 3 no sh -c 'echo no >&2; echo out; exit 3'
	fails refuses 3 '.*' sh -c 'exit 3'
	fails refuses 0 '.*'
	fails refuses 3 '(' sh -c 'echo "(" >&2; exit 3'
}

test_await_and_stacks_near_fail_on_nothing() {
	AWAIT_SECONDS=1 fails await false
	fails await
	fails stacks_near . 0 100
}

# verdict BODY: the KTAP line of a suite's one test.
verdict() {
	printf '#!/bin/bash\n. %q\ntest_it() {\n%s\n}\nrun_tests\n' "$SELFTESTS/tool/lib.sh" "$1" >suite
	{ bash suite || :; } | grep -E '^(not )?ok'
}

# shellcheck disable=SC2016
test_a_failure_anywhere_in_a_test_counts() {
	local body

	same "$(verdict true)" 'ok 1 it'
	same "$(verdict 'skip_part "has a reason"')" 'ok 1 it # SKIP'
	for body in 'false | cat' 'echo "$(value .a absent)"' '(fail why) || :' 'x=$(false; echo 1)' 'exit $SKIPPED'; do
		same "$body: $(verdict "$body")" "$body: not ok 1 it"
	done
	fails "$SUITE" no_test_has_this_name
}

test_the_order_of_layers_is_enforced() {
	mkdir userspace
	cp -r "$SELFTESTS/../kmod" .
	cp -r "$SELFTESTS"/../userspace/{lib,alpha} userspace
	says_nothing "$SELFTESTS/layers" .
	echo '#include "dev/client.h"' >>kmod/hal/holds.c
	echo '#include "analysis/view.h"' >>userspace/lib/resolve/values.h
	mkdir userspace/lib/unlisted
	echo '#include "base/util.h"' >userspace/lib/unlisted/new.c
	echo 'fail("try --harder");' >>userspace/lib/base/path.c
	echo 'exit(1);' >>userspace/lib/base/map.c
	echo '#include "profile/profile.h"' >>userspace/alpha/core.h
	! "$SELFTESTS/layers" . >found || fail "it has passed"
	has '^kmod/hal/holds.c:[0-9]+: hal may not include dev;' found
	has 'resolve may not include analysis;' found
	has 'alpha may not include profile;' found
	has 'unlisted may not include base;' found
	has 'path.c:[0-9]+: only the tool' found
	has 'map.c:[0-9]+: only the tool' found
}

run_tests "$@"
