// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/counts.h"

#define KEY_WORDS	(offsetof(struct ev5_count, count) / sizeof(u64))

void ev5_counts_add(struct ev5_counts *counts, struct ev5_stacks *stacks, const struct ev5_exact *exact)
{
	struct ev5_process *process = ev5_tasks_find(stacks->tasks, exact->pid, exact->pid)->process;
	struct ev5_count row = { ev5_stacks_location(stacks, process, exact->pc), exact->kind, exact->source };
	size_t place;

	row.other = exact->other_pc ? ev5_stacks_location(stacks, process, exact->other_pc) : 0;
	row.cause = exact->cause ? ev5_text_id(stacks->profile, exact->cause) : 0;
	row.operand = exact->operand ? ev5_text_id(stacks->profile, exact->operand) : 0;
	ev5_reserve(&counts->rows, counts->rows.count + 1);
	place = ev5_index_find(&counts->index, (struct ev5_indexed){ counts->rows.at, counts->rows.count, sizeof(row), KEY_WORDS }, &row);
	if (place == counts->rows.count)
		counts->rows.at[counts->rows.count++] = row;
	counts->rows.at[place].count += exact->count;
}

void ev5_counts_write(struct ev5_counts *counts, struct ev5_profile *profile)
{
	ev5_each(row, &counts->rows)
		ev5_profile_add(profile, EV5_COUNTS, row);
	ev5_counts_free(counts);
}

void ev5_counts_free(struct ev5_counts *counts)
{
	free(counts->rows.at);
	free(counts->index.slots);
	*counts = (struct ev5_counts){};
}
