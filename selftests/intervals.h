/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of data/intervals.tsv, for the host's tests and the guest's. */
#ifndef INTERVALS_H
#define INTERVALS_H

#include <stdbool.h>
#include <stdio.h>

#define INTERVAL_ROWS	292

struct interval_row {
	unsigned int cycle_ps, source, counter;
	unsigned long long request, event_count, ticks, granted, pmctr;
};

static inline FILE *open_intervals(void)
{
	return fopen(SELFTESTS "/data/intervals.tsv", "r");
}

static inline bool next_interval(FILE *file, struct interval_row *row)
{
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%u %u %llu %u %llu %llu %llu %llx", &row->cycle_ps, &row->source,
			   &row->request, &row->counter, &row->event_count, &row->ticks,
			   &row->granted, &row->pmctr) == 8)
			return true;
	return false;
}

#endif
