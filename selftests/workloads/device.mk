# SPDX-License-Identifier: GPL-2.0-only
# What the device's suites need beyond one file each.

$(TEST_GEN_PROGS:%=$(OUTPUT)/%): $(wildcard device/*.h)

TEST_GEN_PROGS += stress
$(OUTPUT)/stress: $(wildcard device/stress/* device/*.h *.h) $(TOP)/uapi/ev5prof.h
	$(LINK.c) -I. -Idevice -I$(TOP)/uapi -I$(KSELFTEST) $(filter %.c,$^) $(LDLIBS) -o $@

ifeq ($(TEST_ARCH),x86_64)
TEST_GEN_FILES += caller32
$(OUTPUT)/caller32: workloads/caller32.c $(TOP)/uapi/ev5prof.h
	$(CC) -O2 -Wall -m32 -ffreestanding -nostdlib -static -fno-pie -fno-stack-protector \
		-I$(TOP)/uapi -idirafter /usr/include/x86_64-linux-gnu $< -o $@
endif
