# SPDX-License-Identifier: GPL-2.0-only
TEST_GEN_FILES += swarm as-user slow_disk.so

$(OUTPUT)/slow_disk.so: workloads/slow_disk.c
	$(LINK.c) -shared -fPIC $< -o $@

TEST_GEN_FILES += many
ifeq ($(TEST_ARCH),x86_64)
TEST_GEN_FILES += brief churn
endif
# The build id spells "ev5prof-template", which churn replaces.
$(OUTPUT)/brief: LDLIBS :=
$(OUTPUT)/brief: CFLAGS += -ffreestanding -nostdlib -static -fno-pie -fno-stack-protector \
	-Wl,--build-id=0x65763570726f662d74656d706c617465
