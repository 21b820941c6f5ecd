// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/text.h"
#include "export/timed.h"

static int compare_times(const void *left, const void *right)
{
	const struct ev5_bucket *a = left, *b = right;

	return ev5_compare(a->ns, b->ns) ?: ev5_compare(a->cpu, b->cpu) ?: ev5_compare(a->source, b->source);
}

void ev5_sort_by_time(struct ev5_view *view)
{
	ev5_progress("sorting", 0, 0);
	ev5_sort(&view->profile.buckets, compare_times);
	ev5_progress_end();
}

char *ev5_waker_words(const struct ev5_view *view, const struct ev5_thread *sleeper)
{
	const struct ev5_thread *waker = ev5_thread_at(&view->profile, sleeper->waker);
	char *name = ev5_escape(ev5_task_name(view, waker->name), "");
	char *words = ev5_format("%s %llu/%llu", name, waker->pid, waker->tid);

	free(name);
	return words;
}
