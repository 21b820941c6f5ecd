#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# In a guest: installs $STAGE over the host's read-only folders, hides the checkout, and
# goes through a user's steps. The tests build on each other.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/../tool/lib.sh"

[ -e /dev/vm/supervise ] || fail "this installs packages, so it runs only in a guest"

MODULE=ev5prof/$VERSION
KERNEL=$(uname -r)

# make_writable FOLDER [LAYERS:]
make_writable() {
	local layers=/run/layers$1

	mkdir -p "$layers"/{upper,work}
	mount -t overlay -o "lowerdir=${2:-}$1,upperdir=$layers/upper,workdir=$layers/work" overlay "$1"
}

hide_checkout() {
	cp "$SUITE" "$WORK/shares" /run/
	cp "$EV5PROF_KO" /run/unsigned.ko
	SUITE=/run/${SUITE##*/}
	mount -t tmpfs empty "$(readlink -f "$SELFTESTS/..")"
	PATH=/usr/local/bin:/usr/sbin:/usr/bin:/dev/vm/bin
}

test_the_files_install() {
	mkdir -p "/lib/modules/$KERNEL"
	touch "/lib/modules/$KERNEL"/modules.{order,builtin,builtin.modinfo}
	if [ "$HOW" = dpkg ]; then
		# dpkg would read the host's lists of files, which takes many minutes here.
		cp /var/lib/dpkg/status .
		mount -t tmpfs database /var/lib/dpkg
		mkdir /var/lib/dpkg/{info,updates,triggers}
		cp status /var/lib/dpkg/
		echo 1 >/var/lib/dpkg/info/format
		dpkg --no-triggers -i "$STAGE"/borrowed/dkms_*.deb "$STAGE"/*.deb >log 2>&1 || fail "$(cat log)"
		same "$(dkms status ev5prof)" "$MODULE: added"
		says_nothing find /etc/systemd -name 'ev5prof*'
	else
		mkdir -p "/var/lib/dkms/$MODULE"
		ln -s "/usr/src/ev5prof-$VERSION" "/var/lib/dkms/$MODULE/source"
		systemd-sysusers ev5prof.conf 2>/dev/null
		[ ! -e /usr/local/lib/libev5prof.so ] || ldconfig
	fi
	getent group ev5prof >/dev/null
	refuses 1 "not loaded, nor installed for Linux ${KERNEL//+/.}.*dkms" ev5prof list
}

test_the_module_that_dkms_built_loads() {
	if [ "$HOW" = quick ]; then
		install -D -t "/lib/modules/$KERNEL/updates" "$STAGE/dkms/$MODULE/$KERNEL"/*/module/ev5prof.ko*
		depmod
	else
		cp -r "$STAGE/dkms/$MODULE/$KERNEL" "/var/lib/dkms/$MODULE/"
		dkms install "$MODULE" >log 2>&1 || fail "$(cat log)"
	fi
	refuses 1 "not loaded: run 'sudo modprobe ev5prof'$" ev5prof list
	modprobe ev5prof
	same "$(cat /sys/module/ev5prof/version)" "$VERSION"
}

test_the_tool_records_and_reports() {
	ev5prof record -g -- /run/shares 1000 2>log || fail "$(cat log)"
	report
	echo "$(value .samples) samples, $(value 'share("sixty")')% in sixty"
	# Without --icount the shares say nothing, but the stacks must be whole.
	holds '.samples > 20 and share("sixty") > 0 and total("main") >= share("sixty") + share("thirty") - 0.01'
}

test_the_examples_run() {
	"$STAGE/raw" >samples
	same "$(grep -c '^pid [0-9]*, CPU 0, .* pc 0x' samples)" 10
	"$STAGE/region" >top
	has '% \+- .* compare$' top
	report -i region.data
	holds '.complete and rows("shuffle") + rows("random") == []'
}

test_completion_knows_the_sources() {
	local COMP_WORDS=(ev5prof query total-c) COMP_CWORD=2 COMPREPLY

	# shellcheck source=userspace/packaging/completion.bash
	. "$(dirname "$(command -v ev5prof)")/../share/bash-completion/completions/ev5prof"
	trap - ERR
	_ev5prof ev5prof total-c query
	same "${COMPREPLY[*]}" total-cycles
}

test_the_udev_rule_lets_the_group_profile() {
	local user=(setpriv --reuid=65534 --regid=65534)

	chmod 777 .
	"$(find "$STAGE/borrowed/udev" -type f -path "*/bin/udevadm")" \
		test /sys/class/misc/ev5prof >log 2>&1 || fail "$(cat log)"
	same "$(stat -c '%G %a' /dev/ev5prof)" "ev5prof 660"
	refuses 1 'no permission.*group ev5prof' "${user[@]}" --clear-groups ev5prof list
	"${user[@]}" --groups=ev5prof ev5prof record -- /run/shares 1000 2>log || fail "$(cat log)"
	report
	holds 'rows("sixty") != []'
	"${user[@]}" --groups=ev5prof "$STAGE/region" >top
	has ' compare$' top
}

test_the_units_command_collects() {
	local command

	ev5prof collector --help >/dev/null
	test -c /dev/ev5prof
	read -ra command < <(sed -n 's/^ExecStart=//p' \
		"$(find "$STAGE/root" -name ev5prof-collector.service)")
	mkdir -p /var/lib/ev5prof
	setpriv --no-new-privs "${command[@]}" 2>log &
	await grep -qs 'runs as process' log
	ev5prof collector status >/dev/null
	/run/shares 1000
	kill -TERM $!
	wait $! || fail "$(cat log)"
	report -i "$(find /var/lib/ev5prof -name '*.ev5prof' | head -n 1)"
	holds 'rows("sixty") != []'
}

# Neither lockdown nor enforcement can be turned off again.
test_a_rejected_signature_is_recognised() {
	rmmod ev5prof
	mount -t securityfs none /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	refuses 1 'modprobe.*only modules with a trusted signature' ev5prof list
	refuses 1 'could not insert' modprobe ev5prof
	refuses 1 'rejected a module for its signature.*Secure Boot' ev5prof list
	echo 1 >/sys/module/module/parameters/sig_enforce
	refuses 1 'Key was rejected' modprobe ev5prof
	refuses 1 'its key is not enrolled' ev5prof list
	refuses 1 'Key was rejected' insmod /run/unsigned.ko
	refuses 1 'signature \(it has none\)' ev5prof list
}

test_purging_leaves_nothing() {
	[ "$HOW" = dpkg ] || skip "needs an install by dpkg"
	dpkg --no-triggers --purge ev5prof ev5prof-dkms >log 2>&1 || fail "$(cat log)"
	says_nothing find /run/layers/usr/upper /var/lib/dkms -name '*ev5prof*'
}

[ "$HOW" = dpkg ] || installed=$STAGE/root/usr:$STAGE/borrowed/dkms/usr:
make_writable /usr "${installed:-}"
make_writable /etc
make_writable /var
hide_checkout
run_tests "$@"
