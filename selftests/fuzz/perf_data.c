// SPDX-License-Identifier: GPL-2.0-only
/* perf's files and pipes, through the resolver and on to a report. */
#include "analysis/report.h"
#include "export/export.h"
#include "fuzz.h"
#include "perf_maker.h"

#define CODE	0x10000
#define KERNEL	0xffffffff81000000

static void add_changes(struct perf_maker *maker)
{
	perf_feature_text(maker, EV5_PERF_HOSTNAME, "h");
	perf_feature_text(maker, EV5_PERF_ARCH, "x86_64");
	ev5_bytes_add(&maker->features[EV5_PERF_CMDLINE], "\1\0\0\0\2\0\0\0p", 10);
	ev5_bytes_add(&maker->features[EV5_PERF_EVENT_DESC], "\1\0\0\0\0\0\0\0\0\0\0\0\2\0\0\0e", 18);
	ev5_bytes_add(&maker->features[EV5_PERF_SAMPLE_TIME], WORDS(1, 99));
	ev5_bytes_add(&maker->features[EV5_PERF_CLOCK_DATA], WORDS(1, 99, 9));
	perf_build_id(maker, "/a", "abcd");
	perf_exec(maker, "/a", CODE, CODE);
	perf_map(maker, PERF_RECORD_MISC_USER, "//anon", CODE + 16, 16, 0);
	perf_map(maker, PERF_RECORD_MISC_KERNEL, "/m.ko", KERNEL, CODE, 0);
	perf_record(maker, PERF_RECORD_KSYMBOL, 0, "bpf", WORDS(KERNEL, 16));
	perf_record(maker, PERF_RECORD_FORK, 0, NULL, WORDS(7ULL << 32 | 8, 7ULL << 32 | 8, 0));
	perf_record(maker, PERF_RECORD_EXIT, 0, NULL, WORDS(7ULL << 32 | 8, 7ULL << 32 | 8, 0));
	perf_record(maker, PERF_RECORD_LOST, 0, NULL, WORDS(PERF_FIRST_ID, 3));
	perf_own_record(maker, EV5_PERF_FINISHED_ROUND, NULL, 0);
}

static void add_samples(struct perf_maker *maker)
{
	struct perf_event_attr *attr = &maker->events.at[0];

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	perf_long_sample(maker, KERNEL, 9, WORDS(4, PERF_CONTEXT_KERNEL, KERNEL, -640, 5));
	perf_record(maker, EV5_PERF_DEFERRED_CHAIN, 0, NULL, WORDS(5, 2, CODE, CODE + 17));
	perf_long_sample(maker, CODE, 9, WORDS(3, PERF_CONTEXT_USER, CODE, CODE + 17));
}

static void add_long_samples(struct perf_maker *maker)
{
	struct perf_event_attr *attr = perf_event(maker, PERF_TYPE_HARDWARE, 0, 9);

	attr->sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	attr->sample_regs_user = 0x1c0;
	attr->sample_stack_user = 32;
	maker->event = 1;
	perf_long_sample(maker, CODE + 17, 9, WORDS(1, 9, PERF_FIRST_ID + 1, 0, PERF_SAMPLE_REGS_ABI_64, 64, 64, CODE + 17,
						    32, 80, CODE + 18, 0, CODE + 1, 32));
}

void fuzz_make_seeds(void)
{
	struct perf_maker maker = {};

	for (int variant = 0; variant < 8; variant++) {
		perf_reset(&maker);
		perf_event(&maker, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 9);
		add_changes(&maker);
		add_samples(&maker);
		if (variant & 1)
			add_long_samples(&maker);
		if (variant & 2)
			perf_compress(&maker, variant & 1 ? EV5_PERF_COMPRESSED : EV5_PERF_COMPRESSED2, 64);
		if (variant & 4)
			perf_pipe(&maker);
		else
			perf_file(&maker);
		fuzz_seed(maker.made.at, maker.made.count);
	}
	perf_reset(&maker);
}

void fuzz_one(const u8 *data, size_t size)
{
	struct ev5_view_options options = { .idle = true };
	struct ev5_report report;
	struct ev5_view view;

	*ev5_push(&options.inputs) = fuzz_file(0, data, size);
	if (!ev5_view_open(&view, &options)) {
		for (u32 source = 1; source <= view.sources; source++)
			assert(view.sums[source].samples == view.sums[source].account.kept);
		if (!ev5_report_build(&report, &view, &(struct ev5_report_options){ size % EV5_GROUPINGS }))
			ev5_report_print(&report, fuzz_sink());
		ev5_report_free(&report);
		ev5_export_folded(&view, fuzz_sink());
	}
	ev5_view_close(&view);
}
