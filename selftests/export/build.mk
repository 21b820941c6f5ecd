# SPDX-License-Identifier: GPL-2.0-only

$(OUT)/export/forge $(OUT)/export/forge_page: $(OUT)/export/%: selftests/export/%.c selftests/maker.h $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -Iselftests $(LDFLAGS) -o $@ $< $(LIBRARY) $(LIBS)
