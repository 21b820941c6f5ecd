# SPDX-License-Identifier: GPL-2.0-only
# The library and the tool, into build/ARCH. To cross-build, set ARCH,
# CROSS_COMPILE, and SYSROOT for the libraries.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
TOOL_ARCH := $(or $(ARCH),$(shell uname -m | sed s/aarch64/arm64/))
OUT := build/$(TOOL_ARCH)
TOOL := $(OUT)/bin/ev5prof
LIBRARY := $(OUT)/lib/libev5prof.a
# The number changes only if a public function is removed or changes its meaning.
SONAME := libev5prof.so.1
SHARED_LIBRARY := $(OUT)/lib/libev5prof.so.$(VERSION)
EXPORTS := userspace/lib/api/libev5prof.map

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
AR := $(CROSS_COMPILE)ar
endif
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 \
	-Wno-unused-parameter -Wno-missing-field-initializers
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DEV5PROF_VERSION='"$(VERSION)"' -Iuapi -Ikmod -Iuserspace -Iuserspace/lib
# demangle.h is in this folder on Debian, and directly in /usr/include on Red Hat.
LANGUAGE += -idirafter $(SYSROOT)/usr/include/libiberty
# One set of objects serves the tool and the shared libraries.
SHAREABLE := -fPIC -fno-semantic-interposition -ffunction-sections
LIBS := -ldw -lelf -lzstd -lz -llzma -ljson-c -lcapstone -liberty -lncursesw -ltinfo -lm
ifneq ($(SYSROOT),)
SYSROOT_LIBS := $(SYSROOT)/usr/lib/$(CROSS_COMPILE:-=)
LANGUAGE += -idirafter $(SYSROOT)/usr/include
LIBS := --sysroot=$(SYSROOT) -L$(SYSROOT_LIBS) -Wl,-rpath-link,$(SYSROOT_LIBS) $(LIBS)
endif

MODEL_SOURCES := $(wildcard kmod/model/*.c)
LIBRARY_SOURCES := $(wildcard userspace/lib/*/*.c userspace/alpha/*.c) $(MODEL_SOURCES)
TOOL_SOURCES := $(wildcard userspace/tool/*.c userspace/tool/*/*.c)
objects = $(1:%.c=$(OUT)/obj/%.o)

tools: $(TOOL) $(SHARED_LIBRARY)
kselftests: $(SHARED_LIBRARY)

$(OUT)/obj/%.o: %.c userspace/build.mk dkms.conf
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(SHAREABLE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(call objects,$(TOOL_SOURCES)): LANGUAGE += -Iuserspace/tool

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

$(SHARED_LIBRARY): $(call objects,$(wildcard userspace/lib/api/*.c)) $(LIBRARY) $(EXPORTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,$(EXPORTS) \
		-Wl,--gc-sections,--as-needed,-z,defs -o $@ $(filter-out $(EXPORTS),$^) $(LIBS)
	ln -sf $(@F) $(@D)/$(SONAME)
	ln -sf $(SONAME) $(@D)/libev5prof.so

$(TOOL): $(call objects,$(TOOL_SOURCES)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

-include $(patsubst %.o,%.d,$(call objects,$(LIBRARY_SOURCES) $(TOOL_SOURCES)))
