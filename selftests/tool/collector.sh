#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The collector, and top.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/lib.sh"

keep_busy() {
	while :; do :; done &
}

is_gone() {
	[ ! -e "$1" ]
}

has_failed() {
	ask status || :
	jq -e '.failures > 0' status.json >/dev/null
}

test_it_goes_into_the_background_and_there_is_only_one() {
	runs_in_the_guest
	load
	refuses 1 'no collector is running' ev5prof collector status
	refuses 1 'no collector is running' ev5prof collector save
	refuses 2 'go with --dir' ev5prof collector start --keep 1M
	refuses 1 'cannot make /proc/none' ev5prof collector start --dir /proc/none
	ev5prof collector start -g -o last.data 2>log | cat
	refuses 1 'already running' ev5prof collector start
	refuses 1 "only root can command root's" "$WORK/as-user" 1000 ev5prof collector stop
	chmod 666 /run/ev5prof/collector
	refuses 1 'only its owner and root' \
		"$WORK/as-user" 1000 ev5prof collector stop --socket /run/ev5prof/collector
	ev5prof collector status >out
	has '^State +running' out
	has '^Source +time every .* a second, [0-9]+ lost' out
	has '^Memory +[0-9.]+ MiB' out
	ask stop
	rmmod ev5prof
	report -i last.data --idle
	holds ".complete and .samples == $(value .samples status.json) and .samples > 0"
	same "$(ls)" "$(printf '%s\n' last.data log out report.json status.json stderr stdout)"
}

test_saves_and_resets_neither_lose_nor_double_a_sample() {
	local round discarded=0

	runs_in_the_guest
	load clock_mhz=1000
	keep_busy
	collect --user --stacks fp -s time@250us --table 16k -o part-last.data
	for round in 1 2 3; do
		ask save --reset "part-$round.data"
		ask save peek.data
		ask reset
		discarded=$((discarded + $(value .samples status.json)))
	done
	ask stop
	wait $COLLECTOR
	report -i part-1.data -i part-2.data -i part-3.data -i part-last.data
	holds ".kept == .samples and .samples > 0 and $discarded > 0 and (noted(\"differ\") | not)"
	holds ".discarded == $discarded and .handed_over + .samples == $(value .samples)" status.json
	lacks differ collector.log
	# Without a filter, the module's own count must come out.
	load clock_mhz=1000
	collect -s time@250us -o all-last.data
	ask save --reset all-1.data
	ask reset
	discarded=$(value '.samples + .lost' status.json)
	ask stop
	report --idle -i all-1.data -i all-last.data
	same "$(value ".samples + .lost + $discarded")" "$(counter samples)"
}

test_a_pause_takes_no_interrupts_and_keeps_the_counts() {
	local interrupts samples

	runs_in_the_guest
	load
	collect
	ask pause
	samples=$(value .samples status.json) interrupts=$(counter interrupts)
	refuses 1 'already paused' ev5prof collector pause
	sleep 0.5
	ask resume
	holds ".state == \"running\" and .samples >= $samples and $samples > 0" status.json
	ask pause
	[ "$(counter interrupts)" -gt "$interrupts" ]
	samples=$(value .samples status.json) interrupts=$(counter interrupts)
	ask save
	same "$(counter interrupts)" "$interrupts"
	report --idle
	holds ".samples == $samples and noted(\"was paused\")"
}

test_record_works_beside_it() {
	runs_in_the_guest
	load
	collect -g --user
	ev5prof record --user -- "${MANY_INTERVALS[@]}" 2>log
	has 'was joined' log
	ask save collected.data
	holds '.state == "running" and .lost == 0' status.json
	report --process shares
	value '[rows("sixty", "thirty", "ten")[].samples]' >recorded
	holds 'share("sixty") > 0'
	report -i collected.data --process shares
	holds 'total("_start") + total("_dl_start_user") > 90'
	same "$(value '[rows("sixty", "thirty", "ten")[].samples]')" "$(cat recorded)"
}

test_a_series_keeps_its_budget_and_outlasts_a_kill() {
	local file

	runs_in_the_guest
	load
	mkdir series
	echo precious >series/notes
	# shellcheck disable=SC2016
	collect --user --every 1s --dir series --keep 1 --exec 'cp "$1" $$ && mv $$ "${1##*/}.copy"'
	await has_files 3 . '*.copy'
	await is_gone "series/$(basename "$(find . -name '*.copy' | sort | head -n 1)" .copy)"
	kill -9 $COLLECTOR
	wait $COLLECTOR 2>/dev/null || :
	await eval '! is_running time'
	refuses 1 'no collector is running' ev5prof collector status
	for file in *.copy; do
		report -i "$file"
		holds .complete
	done
	lacks status collector.log
	same "$(cat series/notes)" precious
	collect --user --every 1s --dir fleet --format pprof
	await has_files 1 fleet '*.pb.gz'
	ask stop
	gzip -t fleet/*
}

test_a_full_disk_is_told_and_destroys_nothing() {
	runs_in_the_guest
	load
	mkdir disk
	mount -t tmpfs -o size=256k disk disk
	trap 'end_jobs; umount -l disk' EXIT
	keep_busy
	collect --user --every 500ms --dir disk --keep 1M
	await has_files 1 disk '*.ev5prof'
	ask save disk/kept.data
	cksum disk/*.ev5prof disk/kept.data >before
	cat /dev/zero >disk/filler 2>/dev/null || :
	await has_failed
	holds '.last_error | contains("No space left")' status.json
	refuses 1 'No space left' ev5prof collector save --reset disk/kept.data
	# By name, as drafts come and go in the folder.
	same "$(cut -d' ' -f3- before | xargs cksum)" "$(cat before)"
	rm disk/filler
	ask stop
	report -i disk
	holds ".samples == $(value .handed_over status.json)"
}

test_top_prints_plain_refreshes_into_a_pipe() {
	runs_in_the_guest
	load
	"$WORK/shares" 1000000 &
	ev5prof top --user --count 2 --every 100ms >out
	same "$(grep -c '^time every .* by symbol;' out)" 2
	# It goes on until its reader has gone, however long the program takes to get there.
	timeout 120 ev5prof top --user --every 500ms -n 3 | sed '/ sixty$/q' >>out
	has '% +[0-9.]+ +[0-9]+ +shares +sixty$' out
	lacks $'\033' out
}

screen_has() {
	tmux -S socket capture-pane -p >screen
	grep -qE -- "$1" screen
}

# press KEY PATTERN
press() {
	tmux -S socket send-keys "$1"
	await screen_has "$2"
}

test_top_obeys_its_keys_in_a_terminal() {
	local interrupts

	runs_in_the_guest
	needs tmux
	load backend=emu
	"$WORK/shares" 1000000 &
	trap 'tmux -S socket kill-server; end_jobs' EXIT
	tmux -S socket -f /dev/null new-session -d -x 80 -y 20 \
		'ev5prof top --user -g -s time -s load-instructions; echo "ended with $?"; sleep 600'
	await screen_has '% +shares +sixty$'
	press g ', by object;'
	press s '^load-instructions \(synthetic\)'
	press p '^PAUSED'
	interrupts=$(counter interrupts)
	press r '^PAUSED: 0 samples'
	same "$(counter interrupts)" "$interrupts"
	press p '% +shares +/'
	tmux -S socket resize-window -x 40 -y 10
	await eval 'screen_has . && sed -n 10p screen | grep -q "^s source"'
	press q '^ended with 0'
}

run_tests "$@"
