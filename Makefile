# SPDX-License-Identifier: GPL-2.0-only
#
#   make          the module for the running kernel (or KDIR=), and the tool
#   make tools    the library and the tool alone; needs no kernel headers
#   make install  the tool, libraries and DKMS sources (PREFIX=, DESTDIR=); uninstall
#   make deb      the same as two packages, in build/deb
#   make demo     profile a program in a guest (CMD=, DIR=, RECORD=)
#   make test     the host's tests (test-host), and kselftests in three guests
#   make test-all, test-debug, test-install, stress, soak, fuzz
#                 the longer checks; see Documentation/testing.rst
#   make bench    the cost of a sample, beside perf's
#   make lint     style and static checks
#   make clean

KDIR ?= /lib/modules/$(shell uname -r)/build
VM := selftests/vm
MAKEFLAGS += --no-print-directory

.PHONY: all module guest-module tools demo bench lint clean
.PHONY: test-host test test-all test-debug test-install stress soak fuzz
all: tools module

include userspace/build.mk
include $(wildcard userspace/*/build.mk)
include selftests/build.mk

# Debian's headers have no vmlinux to make BTF against.
kbuild = $(MAKE) -C $(KDIR) CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION=0 PAHOLE_VERSION=0 \
	M=$(1) modules

module:
	@test -e $(KDIR)/Makefile || { echo >&2 "No kernel headers in $(KDIR):" \
		"install them, set KDIR=, or try 'make demo', which needs none."; exit 1; }
	+$(call kbuild,$(CURDIR))

# Linux 6.1 builds a module only beside its sources, so each guest gets a copy.
GUEST_DIR = $(CURDIR)/build/module/$(GUEST)
guest-module:
	@mkdir -p $(GUEST_DIR)
	@find Kbuild dkms.conf uapi kmod -name Kbuild -o -name dkms.conf -o -name '*.[ch]' -o -name '*.mk' | \
		xargs cp -pu --parents -t $(GUEST_DIR)
	+$(call kbuild,$(GUEST_DIR))

# $(value) keeps make from expanding the dollars in a shell command.
demo: export DEMO_CMD = $(value CMD)
demo: export DEMO_RECORD = $(value RECORD)
demo: export DEMO_DIR = $(value DIR)
unexport CMD RECORD DIR
demo:
	@$(VM)/demo $(if $(filter 1,$(KVM)),--kvm)

test-host:
	@selftests/run-all host

test:
	@selftests/run-all guests host

test-all:
	@selftests/run-all guests host rest

test-debug:
	@selftests/run-all debug

test-install:
	@selftests/install/run

stress:
	@selftests/stress

soak:
	@$(VM)/build x86_64 6.1 guest-module tools kselftests
	@cd build && ../$(VM)/run --icount --no-insmod --timeout 7200 -- env SOAK_PROGRAMS=5000 $(CURDIR)/selftests/tool/soak.sh

fuzz:
	@selftests/fuzz/run

bench:
	@selftests/bench/run

lint:
	@selftests/lint

clean:
	rm -rf build ev5prof.ko ev5prof.o ev5prof.mod* modules.order Module.symvers .*.cmd .*.o
	find kmod \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete
