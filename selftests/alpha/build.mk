# SPDX-License-Identifier: GPL-2.0-only

$(OUT)/alpha/probe: selftests/alpha/probe.c $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LIBRARY) $(LIBS)
