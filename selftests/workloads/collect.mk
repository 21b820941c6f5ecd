# SPDX-License-Identifier: GPL-2.0-only
TEST_GEN_FILES += swarm as-user slow_disk.so

$(OUTPUT)/slow_disk.so: workloads/slow_disk.c
	$(LINK.c) -shared -fPIC $< -o $@
