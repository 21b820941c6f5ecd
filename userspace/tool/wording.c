// SPDX-License-Identifier: GPL-2.0-only
/* The options and commands that lead out of the library's errors and notes. */
#include "tool.h"

/* The library's words stand between @before and @after. With an @end, the subject stands before that. */
static const struct {
	const char *after;
	const char *end;
	const char *before;
} wordings[EV5_CAUSES] = {
	[EV5_BAD_OUTPUT] = { " with -o" },
	[EV5_NO_INPUT] = { ", or name one with -i" },
	[EV5_NO_SERIES] = { " from 'ev5prof collector start --every'; give any other profile an -i of its own" },
	[EV5_TIMED_STREAM] = { .before = "--time reads each file of a merge twice, and " },
	[EV5_TOO_MANY_SOURCES] = { "; choose it with -s" },
	[EV5_HELD_BY_START] = { ", or run 'ev5prof stop ", "'" },
	[EV5_HELD_BY_CLIENT] = { ", or run 'ev5prof stop --force ", "'" },
	[EV5_STOP_REFUSED] = { ", or add --force" },
	[EV5_REGISTER_HELD] = { ": run 'ev5prof stop --all' first" },
	[EV5_IMPRECISE] = { "; leave out --precise" },
	[EV5_NEEDLESS_TABLE] = { ": --table goes with --aggregate, and not with --stacks dwarf or --values" },
	[EV5_ZOOM_OUTSIDE_KERNEL] = { .before = "--zoom " },
	[EV5_ZOOM_IN_TRACE] = { ", so --zoom takes 0xSTART-0xEND" },
	[EV5_ZOOM_MISSED] = { "; 'ev5prof report --by object' of a plain recording lists their names" },
	[EV5_ZOOM_UNDIVIDED] = { ": give 'ev5prof record' -p, -t or -C instead" },
	[EV5_WIDE_BUCKET] = { "; try a smaller --bucket" },
	[EV5_BUCKETS_SPAN_CODE] = { ": see them with 'report --by address', or record with the smallest buckets" },
	[EV5_UNMARKED_PCS] = { "; if they are not, add --decimal" },
	[EV5_SHORT_TRACE] = { "; choose a source and an interval with -s" },
	[EV5_RING_FULL] = { "; try a larger --ring or a longer interval" },
	[EV5_COARSE_TIME] = { .before = "--time is coarse in an aggregated profile: " },
	[EV5_NO_BINARY] = { "; name one with --exe" },
	[EV5_UNPROVEN_BINARY] = { "; if it is, name it with --exe" },
	[EV5_NO_STACKS] = { ": record it with -g or --stacks dwarf" },
	[EV5_NO_CGROUPS] = { ": record it with --all-cgroups" },
	[EV5_NO_WAITS] = { ": record it with --wall" },
	[EV5_MOSTLY_WAITED] = { "; 'ev5prof record --wall' shows where, and for whom" },
	[EV5_IDLE_THREADS] = { "; --busy leaves such threads out" },
	[EV5_NO_TIMES] = { ": record it with 'ev5prof record', and without --aggregate or --zoom" },
	[EV5_TOO_MANY_SLICES] = { ": give a longer --slice, or choose a part with --time" },
	[EV5_WALL_AND_CPU] = { ": record both with --wall, or neither" },
	[EV5_NO_VALUES] = { ": record it with --values" },
	[EV5_SOME_WITHOUT_VALUES] = { ", or lacked --values" },
	[EV5_BASIS_IN_DOUBT] = { "; choose with --absolute or --shares" },
	[EV5_NO_FOLDER] = { ", so name a file with -o" },
	[EV5_GMON_LIBRARIES_ONLY] = { ", as with --object ", "" },
	[EV5_GMON_WITHOUT_CODE] = { ": see 'ev5prof report --by object'" },
	[EV5_GMON_CHOICE] = { "; --object picks another file" },
	[EV5_GMON_SEVERAL] = { ": give --object once" },
	[EV5_SILENT_PYTHON] = { ": run 3.12 or later with -X perf, and record with -g" },
	[EV5_SILENT_NODE] = { ": run it with --perf-prof --interpreted-frames-native-stack" },
	[EV5_SILENT_JVM] = { ": run it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer" },
	[EV5_NO_SYSROOT] = { ": install libc6.1-alpha-cross, name its folder with --sysroot, or link with -static -Wl,--no-relax" },
};

void add_way_out(enum ev5_cause cause, const char *subject, char *text, size_t size)
{
	const char *end = wordings[cause].end;
	int reason = errno;
	char *whole = ev5_format("%s%s%s%s%s", wordings[cause].before ?: "", text, wordings[cause].after ?: "",
				 end ? subject : "", end ?: "");

	snprintf(text, size, "%s", whole);
	free(whole);
	errno = reason;
}
