# SPDX-License-Identifier: GPL-2.0-only
# The kselftests. 'make test' in the top folder runs them in guests. On a machine
# that may load the module: 'make' there, and then 'sudo make -C selftests run_tests'.

TOP := $(abspath ..)
TEST_ARCH := $(or $(ARCH),$(shell uname -m | sed s/aarch64/arm64/))
OUTPUT := $(TOP)/build/$(TEST_ARCH)/selftests
KSELFTEST := $(shell vm/kernel-tools)/tools/testing/selftests
$(shell mkdir -p $(OUTPUT))

export EV5PROF_KO ?= $(TOP)/ev5prof.ko
# The runner looks for a "settings" file only inside the kernel's tree.
export kselftest_override_timeout := 1200
export PATH := $(TOP)/build/$(TEST_ARCH)/bin:$(PATH)

CFLAGS += -O2 -g -Wall
LDLIBS += -pthread

TEST_GEN_PROGS := $(basename $(notdir $(wildcard device/*.c)))
TEST_PROGS := $(filter-out tool/lib.sh tool/assert.sh tool/witness.sh,$(wildcard tool/*.sh))
TEST_GEN_FILES := ktap_helpers.sh shares shares-fixed shares-nofp lockstep family loader mover \
	frames calls jit lines timed pingpong split napper waits mapper first.so second.so
LINKERS := bfd lld mold
ifeq ($(TEST_ARCH),x86_64)
TEST_GEN_FILES += ia32 $(foreach how,pie no-pie static, \
	$(LINKERS:%=shares-%-$(how)) $(LINKERS:%=calls-%-$(how)))
endif

# Each adds its programs to TEST_GEN_FILES, and may have rules for them.
include $(wildcard workloads/*.mk)
.DEFAULT_GOAL := all

include $(KSELFTEST)/lib.mk

$(OUTPUT)/%: device/%.c device/device.h $(wildcard *.h) $(TOP)/uapi/ev5prof.h
	$(LINK.c) -I. -I$(TOP)/uapi -I$(KSELFTEST) -DSELFTESTS='"$(CURDIR)"' $< $(LDLIBS) -o $@

$(OUTPUT)/ktap_helpers.sh: $(KSELFTEST)/kselftest/ktap_helpers.sh
	cp $< $@

WORKLOAD = $(LINK.c) -fno-omit-frame-pointer $< $(LDLIBS) -o $@

$(OUTPUT)/%: workloads/%.c workloads/spin.h workloads/now.h
	$(WORKLOAD)

$(OUTPUT)/first.so $(OUTPUT)/second.so: $(OUTPUT)/%.so: workloads/plugin.c workloads/spin.h
	$(WORKLOAD) -shared -fPIC -fomit-frame-pointer -DNAME=in_$* -DFRAME=$(if $(filter first,$*),16,80)

# The second is at the same addresses as the first, so an exec can confuse them.
$(OUTPUT)/family: CFLAGS += -no-pie
$(OUTPUT)/shares-fixed: workloads/shares.c workloads/spin.h
	$(WORKLOAD) -no-pie

$(OUTPUT)/frames: LDLIBS += $(OUTPUT)/gaps.o
$(OUTPUT)/frames: $(OUTPUT)/gaps.o
$(OUTPUT)/gaps.o: workloads/gaps.c workloads/gaps.h workloads/spin.h
	$(COMPILE.c) -fomit-frame-pointer $< -o $@

$(OUTPUT)/shares-nofp: workloads/shares.c workloads/spin.h
	$(WORKLOAD) -fomit-frame-pointer

$(OUTPUT)/ia32: LDLIBS :=
$(OUTPUT)/ia32: CFLAGS += -m32 -ffreestanding -nostdlib -static -fno-pie -fno-stack-protector

define linked_by
$(OUTPUT)/%-$(1)-$(2): workloads/%.c workloads/spin.h
	$$(WORKLOAD) -fuse-ld=$(1) -$(2)
endef
$(foreach linker,$(LINKERS),$(foreach how,pie no-pie static, \
	$(eval $(call linked_by,$(linker),$(how)))))
