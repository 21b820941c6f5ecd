// SPDX-License-Identifier: GPL-2.0-only
/* The emulator's traces and scripts. Each input is read as both. */
#include "emu.h"
#include "fuzz.h"

void fuzz_make_seeds(void)
{
	static const char utf16[] = "\377\3761\0 \0u\0s\0e\0r\0 \0l\0o\0a\0d\0s\0 \0009\0\n\0";

	fuzz_seed_text("0x120001000 user cycles 70000 # a comment\n1200 kernel loads 1,000\n");
	fuzz_seed_text("A title\r\ncount;Event;\"mode\";pc;note\r\n3.0E+03;ev5:stores;pal;0x10;x\r\n");
	fuzz_seed_text("\ufeffwhere\thow\twhat\tmany\n10\t\tuser\tflow changes\t+1\u00a0000\n");
	fuzz_seed_text("write 0xaa70 1 2\n0x1 user cycles 65536\nclear 0x08000000 // done\n");
	fuzz_seed_text("write 0xffff0000fff0 7 7\n0x1 kernel instructions 18446744073709551615\n");
	fuzz_seed(utf16, sizeof(utf16) - 1);
}

void fuzz_one(const u8 *data, size_t size)
{
	const char *path = fuzz_file(0, data, size);
	struct ev5prof_emu_batch batch;
	struct ev5_trace trace;

	if (ev5_trace_open(&trace, path, size % 2))
		abort();
	while (ev5_trace_next(&trace, &batch) > 0)
		assert(batch.event && batch.event < EV5PROF_EV5_EVENTS &&
		       batch.mode <= EV5PROF_MODE_PAL);
	ev5_lines_close(&trace.lines);
	if (ev5_trace_open(&trace, path, false))
		abort();
	ev5_run_script(&trace, fuzz_sink());
	ev5_lines_close(&trace.lines);
}
