# SPDX-License-Identifier: GPL-2.0-only
# The fuzzers, for 'run' in this folder, which calls make from the top one.

include userspace/build.mk

FUZZ := build/fuzz
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_CC := clang $(LANGUAGE) -Iselftests -Iuserspace/tool $(FUZZ_FLAGS)
# The parsers and the views are instrumented. That is slow to compile, so the rest, which
# they hardly reach, comes from the ordinary library.
FUZZED := $(wildcard $(patsubst %,userspace/lib/%.c,base/* sources/*names symbols/jit* symbols/symtab \
	symbols/archive symbols/*mangl* symbols/eh_frame symbols/rule_compiler symbols/go symbols/line_rows symbols/split \
	profile/* naming/* producer/backlog producer/lines producer/perf* producer/trace resolve/* session/* \
	analysis/* export/folded) userspace/alpha/*.c) userspace/tool/dump_records.c userspace/tool/emu_script.c
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ)/obj/%.o,$(FUZZED) $(MODEL_SOURCES) selftests/fuzz/fuzz.c)

.SECONDARY:
$(FUZZ)/obj/%.o: %.c selftests/fuzz/fuzzers.mk
	@mkdir -p $(@D)
	$(FUZZ_CC) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZ)/fuzzed.a: $(FUZZ_OBJECTS)
	@rm -f $@
	$(AR) rcs $@ $^

$(FUZZ)/bin/alpha: LIBS += -Wl,--wrap=alpha_host_path,--wrap=alpha_system_call
$(FUZZ)/bin/%: $(FUZZ)/obj/selftests/fuzz/%.o $(FUZZ)/fuzzed.a $(LIBRARY)
	@mkdir -p $(@D)
	$(FUZZ_CC) -fsanitize=fuzzer -Wl,--wrap=ev5_binary_open -o $@ $^ $(LIBS)

-include $(FUZZ_OBJECTS:.o=.d) $(wildcard $(FUZZ)/obj/selftests/fuzz/*.d)
