#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The docs' upload commands bring our pprof files to a stand-in for Parca and Pyroscope.

# shellcheck source=selftests/export/lib.sh
. "$(dirname "$0")/lib.sh"

start_store() {
	"$SELFTESTS/export/store" port >>accepted 2>store.log &
	await test -s port
}

# upload STORE: by the script of that name in the docs.
upload() {
	sed -n "/^    # to-$1/,/^\$/p" "$SELFTESTS/../Documentation/collector.rst" |
		sed "s|http://$1:[0-9]*|http://127.0.0.1:$(cat port)|" >script
	has '127\.0\.0\.1' script
	: >accepted
	no_proxy=127.0.0.1 sh script ev5prof.pb.gz 2>upload.log
}

both_accept() {
	local store

	report "${INPUTS[@]}"
	for store in parca pyroscope; do
		upload $store || fail "$store: $(cat store.log upload.log)"
		holds ".samples == $(value .samples)" accepted
	done
}

test_both_accept_each_kind_of_profile_with_all_its_samples() {
	local name

	start_store
	for name in crowd counted awkward sources; do
		use $name
		export_as pprof --inline
		both_accept
	done
	holds '.types == ["samples", "cpu", "load_instructions_synthetic"]' accepted
}

test_a_busy_period_is_made_to_fit_and_keeps_its_sums() {
	local name status

	start_store
	for name in wide fleet; do
		use $name
		export_as pprof
		status=0
		upload pyroscope || status=$?
		same $status 65
		export_as pprof --fit
		both_accept
		holds '.count > 1000' accepted
	done
	holds '.labels == { host: "web-1", command: "job-2", process: "job-2", container: ("0" * 63 + "2"),
		unit: "docker-\("0" * 63)2.scope", cgroup: "/system.slice/docker-\("0" * 63)2.scope" }' accepted
	pprof -top -sample_index=0 ev5prof.pb.gz >top
	has '^ +5000 .* hot$' top
	has ' \[rare stacks\]$' top
}

test_a_store_that_is_down_is_no_reason_to_give_a_file_up() {
	local store status

	start_store
	kill $!
	wait $! || :
	use counted
	export_as pprof
	for store in parca pyroscope; do
		status=0
		upload $store || status=$?
		same $status 1
	done
}

run_tests "$@"
