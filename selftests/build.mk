# SPDX-License-Identifier: GPL-2.0-only
# The tests' part of the top Makefile.

UNIT_TESTS := $(patsubst selftests/unit/%.c,$(OUT)/unit/%,$(wildcard selftests/unit/*.c))

.PHONY: unit-tests kselftests
unit-tests: $(UNIT_TESTS)

# All of the tool but its main(), for the tests of its parts.
$(OUT)/lib/tool.a: $(call objects,$(filter-out %/main.c,$(TOOL_SOURCES)))
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^

$(OUT)/unit/%: selftests/unit/%.c $(wildcard selftests/*.h selftests/unit/*.h) $(OUT)/lib/tool.a $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -Iselftests -Iuserspace/tool -DSELFTESTS='"$(CURDIR)/selftests"' \
		$(LDFLAGS) -o $@ $< $(filter %.a,$^) $(LIBS) -lcmocka

kselftests:
	$(MAKE) -C selftests

.PHONY: guest-test-pmu guest-floor bench-workload
guest-test-pmu: guest-module
ifeq ($(TOOL_ARCH),x86_64)
	@cp -pu --parents -t $(GUEST_DIR) selftests/pmu/*
	+$(call kbuild,$(GUEST_DIR)/selftests/pmu)
endif

guest-floor: guest-module
	@cp -pu --parents -t $(GUEST_DIR) selftests/bench/floor/*
	+$(call kbuild,$(GUEST_DIR)/selftests/bench/floor)

bench-workload:
	$(MAKE) -C selftests $(addprefix $(CURDIR)/$(OUT)/selftests/,timed pingpong swarm many pg-cost $(if $(filter x86_64,$(TOOL_ARCH)),brief churn))

$(OUT)/bench/%: selftests/bench/%.c $(wildcard selftests/*.h) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -Iselftests $(LDFLAGS) -o $@ $< $(LIBRARY) $(LIBS)

include selftests/export/build.mk selftests/matrix/build.mk selftests/alpha/build.mk
