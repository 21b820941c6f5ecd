# SPDX-License-Identifier: GPL-2.0-only
# What 'report' in this folder needs, beside the top Makefile.

.PHONY: bench-report
bench-report: tools $(OUT)/bench/varied

$(OUT)/bench/varied: selftests/bench/varied.c $(wildcard selftests/*.h) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -Iselftests $(LDFLAGS) -o $@ $< $(LIBRARY) $(LIBS)
