# SPDX-License-Identifier: GPL-2.0-only

$(OUT)/matrix/stepper: LIBS += -lunwind-ptrace -lunwind-generic
$(OUT)/matrix/%: selftests/matrix/%.c $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LIBRARY) $(LIBS)
