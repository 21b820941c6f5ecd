# SPDX-License-Identifier: GPL-2.0-only
TEST_GEN_FILES += embedder other_abi.so

# The library's own libraries may be in a sysroot that only the guest has as its root.
$(OUTPUT)/embedder: CFLAGS += -I$(TOP)/userspace/lib/api
$(OUTPUT)/embedder: LDLIBS += -L$(OUTPUT)/../lib -lev5prof \
	-Wl,--allow-shlib-undefined,-rpath,'$$ORIGIN/../lib'
$(OUTPUT)/embedder: $(OUTPUT)/../lib/libev5prof.so

$(OUTPUT)/other_abi.so: workloads/other_abi.c
	$(LINK.c) -I$(TOP)/uapi -shared -fPIC $< -o $@
