// SPDX-License-Identifier: GPL-2.0-only
/*
 * exporter PROFILE ROUNDS: prints how many nanoseconds it took to report on a profile and to
 * export it. It is a real program with varied stacks, that waits for nothing while it is timed.
 */
#include <json-c/linkhash.h>
#include <malloc.h>
#include <unistd.h>

#include "analysis/report.h"
#include "export/export.h"

static void work(struct ev5_view *view, FILE *out)
{
	struct ev5_report report;

	ev5_report_build(&report, view, &(struct ev5_report_options){ .calls = true, .limit = 300 });
	ev5_report_print(&report, out);
	ev5_report_print_json(&report, out);
	ev5_report_free(&report);
	ev5_export_folded(view, out);
}

int main(int argc, char **argv)
{
	struct ev5_view_options options = {};
	FILE *out = fopen("/dev/null", "w");
	struct ev5_view view;
	u64 start;

	/* What the kernel takes for a page differs from run to run. */
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);
	/* So does the work of json-c's default hash, which has a random seed. */
	json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
	*ev5_push(&options.inputs) = argv[1];
	if (ev5_view_open(&view, &options))
		return 1;
	work(&view, out);
	usleep(300000);
	start = ev5_now();
	for (int rounds = atoi(argv[2]); rounds; rounds--)
		work(&view, out);
	printf("%llu\n", ev5_now() - start);
	return 0;
}
