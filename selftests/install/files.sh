#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Examines the installed files in $STAGE/root on the host, and builds the examples there.

# shellcheck source=selftests/tool/lib.sh
. "$(dirname "$0")/../tool/lib.sh"

ROOT=$STAGE/root
TOOL=$(find "$ROOT" -path '*/bin/ev5prof')
PREFIX=${TOOL%/bin/*}
LIBRARY=$(find "$ROOT" -name libev5prof.so)
export PKG_CONFIG_LIBDIR=${LIBRARY%/*}/pkgconfig PKG_CONFIG_SYSROOT_DIR=$ROOT
export PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 MANPATH=$PREFIX/share/man
PATH=$PREFIX/bin:$PATH

commands() {
	ev5prof --help | sed -n '/^Examples:/q; s/^  \([a-z]\+\) .*/\1/p'
}

# completed WORD...: what a tab after the last word offers.
completed() {
	local COMP_WORDS=(ev5prof "$@") COMP_CWORD=$# COMPREPLY=()

	# shellcheck source=userspace/packaging/completion.bash
	. "$PREFIX/share/bash-completion/completions/ev5prof"
	# As in an interactive shell, where finding no match is no error.
	trap - ERR
	_ev5prof ev5prof "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

test_everything_has_one_version() {
	ev5prof --version >version
	has "^ev5prof $VERSION\\b" version
	same "$(pkg-config --modversion libev5prof libev5prof-gmon | uniq)" "$VERSION"
	same "$(readlink -f "$LIBRARY")" "$LIBRARY.$VERSION"
	same "$(find "$STAGE/dkms" -name 'ev5prof.ko*' -exec modinfo -F version {} +)" "$VERSION"
}

test_the_library_exports_only_what_it_promises() {
	readelf -d "$LIBRARY" >dynamic
	has 'SONAME.*\[libev5prof\.so\.1\]' dynamic
	nm -D --defined-only "$LIBRARY" | awk '$2 != "A" { print $3 }' | LC_ALL=C sort >exported
	diff <(grep -v '^#' "$SELFTESTS/install/exports") exported
	diff <(sed 's/@.*//' exported) <(cpp -P "$PREFIX/include/libev5prof.h" |
		grep -oE 'ev5prof_\w+\(' | tr -d '(' | LC_ALL=C sort)
}

test_the_library_has_no_means_to_take_signals_or_the_locale() {
	nm -D --undefined-only "$LIBRARY" >imported
	has pthread_create imported
	lacks ' (signal|sigaction|signalfd|setlocale|setrlimit)(64)?@' imported
}

test_the_headers_go_together_in_c_and_cxx() {
	printf '#include <%s>\n' libev5prof.h ev5prof.h ev5prof-gmon.h >both.c
	echo 'int main(void) { return !ev5prof_version(); }' >>both.c
	gcc -std=c99 -Wall -Wextra -pedantic -Werror "-I$PREFIX/include" both.c "$LIBRARY"
	g++ -Wall -Wextra -Werror "-I$PREFIX/include" both.c "$LIBRARY"
}

test_the_examples_build() {
	local example

	for example in raw region; do
		# shellcheck disable=SC2046
		gcc -O2 -Wall -Wextra -Werror "$PREFIX/share/doc/ev5prof/examples/$example.c" \
			$(pkg-config --cflags --libs libev5prof) -o "$STAGE/$example"
	done
}

test_every_command_has_examples_and_a_manual_page() {
	local command

	commands >names
	has '^record$' names
	while read -r command; do
		ev5prof "$command" --help | sed -n '/^Examples:$/,$p' >"$command.examples"
		grep -q "ev5prof $command" "$command.examples" || fail "$command has no examples"
		zcat -f "$(man -w 1 "ev5prof-$command")" >"$command.1"
		has '^\.SH EXAMPLES' "$command.1"
	done <names
}

test_the_manual_formats_cleanly_and_its_references_exist() {
	local page

	zcat -f "$MANPATH"/man*/* | groff -k -man -Tutf8 -P-cbou -ww >all 2>warnings
	is_empty warnings
	has '^SECURE BOOT' all
	has ev5prof_recorder_start all
	grep -oE '\b(lib)?ev5prof[a-z-]*\([137]\)' all | sort -u >references
	has 'ev5prof-install\(7\)' references
	while read -r page; do
		man -w "$page" >/dev/null
	done <references
}

test_completion_follows_the_help() {
	same "$(completed re)" "record report"
	same "$(completed record --no-j)" --no-jitter
	same "$(completed record --stacks '')" "auto fp dwarf"
	same "$(completed report --by o)" object
	same "$(completed export -f pp)" pprof
	same "$(completed export -f f)" "folded firefox"
	same "$(completed stat --c)" --cgroup
	same "$(completed script --j)" --json
	same "$(completed emu r)" "read rates replay run"
	same "$(completed collector re)" "resume reset"
	same "$(completed collector start --format '')" "ev5prof pprof"
	says_nothing completed report -i ''
	same "$(completed record -- ev5pro)" "$(compgen -c ev5pro | xargs)"
	says_nothing completed record -- ls --no-j
}

test_systemd_accepts_the_unit() {
	sed "s|^ExecStart=|&$ROOT|" "$(find "$ROOT" -name ev5prof-collector.service)" >checked.service
	says_nothing systemd-analyze verify ./checked.service
}

# At a stop, systemd removes a RuntimeDirectory with all that is in it.
test_the_unit_leaves_the_folder_of_sockets_alone() {
	lacks '^RuntimeDirectory' "$(find "$STAGE/root" -name ev5prof-collector.service)"
}

test_the_group_is_made_before_its_rule_is_unpacked() {
	compgen -G "$STAGE/ev5prof-dkms_*.deb" >/dev/null || skip "needs the packages"
	dpkg-deb -e "$STAGE"/ev5prof-dkms_*.deb control
	mkdir bin
	printf '#!/bin/sh\necho "$*" >made\n' >bin/groupadd
	chmod +x bin/groupadd
	PATH=$PWD/bin:$PATH control/preinst install
	same "$(cat made)" '--system --force ev5prof'
}

test_uninstall_removes_what_install_made() {
	local make=(make -s -C "$SELFTESTS/.." "PREFIX=/opt/odd place" "DESTDIR=$PWD/root")

	mkdir -p "root/opt/odd place/bin"
	touch "root/opt/odd place/bin/other"
	(umask 077 && "${make[@]}" install)
	test -x "root/opt/odd place/bin/ev5prof" -a -e "root/opt/odd place/src/ev5prof-$VERSION/dkms.conf"
	says_nothing find root ! -perm -o=r
	mkdir -p "root/var/lib/dkms/ev5prof/$VERSION"
	ln -s "/opt/odd place/src/ev5prof-$VERSION" "root/var/lib/dkms/ev5prof/$VERSION/source"
	! "${make[@]}" uninstall 2>refusal || fail "it took the sources from DKMS"
	has 'dkms remove' refusal
	rm -r root/var
	"${make[@]}" uninstall
	same "$(find root ! -type d -o -name '*ev5prof*')" "root/opt/odd place/bin/other"
}

run_tests "$@"
