// SPDX-License-Identifier: LGPL-2.1-or-later
/* The tasks and samples of perf.data. */
#include "export/export.h"
#include "export/perf.h"
#include "export/timed.h"

/* Linux gives out no id from here on. */
#define PID_LIMIT	(1U << 22)
/* With a mark of its mode before each, they still fit into a record. */
#define MAX_FRAMES	4000

struct task_ids {
	u32 pid;
	u32 tid;
};

struct exporter {
	struct ev5_view *view;
	struct ev5_perf_file file;
	struct ev5_perf_layout *layout;
	/* From a host, a pid and a tid to one more than perf's id for that task. */
	struct ev5_map task_ids;
	/* From perf's id to one more than the text that it was last named by. */
	struct ev5_map names;
	u32 spare_ids;
	/* The moment's thread row. */
	u32 thread;
	DECLARE_ARRAY(u64) chain;
};

static void name_task(struct exporter *exporter, struct task_ids ids, u64 text)
{
	const struct perf_event_header header = { PERF_RECORD_COMM, 0, sizeof(ids) };
	u64 *name = ev5_map_at(&exporter->names, ids.tid, 0);

	if (*name != text + 1)
		ev5_perf_record(&exporter->file, header, &ids, ev5_task_name(exporter->view, text));
	*name = text + 1;
}

/* To perf an id is one task for good, so another host or process that has it gets a spare one. */
static u32 id_of(struct exporter *exporter, const struct ev5_thread *thread, u32 tid)
{
	u64 *id = ev5_map_at(&exporter->task_ids, thread->host, thread->pid << 32 | tid);

	if (!*id && tid < PID_LIMIT && !ev5_map_get(&exporter->names, tid, 0))
		*id = tid + 1ULL;
	else if (!*id)
		*id = PID_LIMIT + ++exporter->spare_ids;
	return *id - 1;
}

static void switch_task(struct exporter *exporter, u32 row)
{
	const struct ev5_thread *thread = ev5_thread_at(&exporter->view->profile, row);
	struct ev5_perf_moment *now = &exporter->file.now;

	now->pid = id_of(exporter, thread, thread->pid);
	now->tid = now->pid;
	if (thread->tid != thread->pid) {
		name_task(exporter, (struct task_ids){ now->pid, now->pid }, thread->process_name);
		now->tid = id_of(exporter, thread, thread->tid);
	}
	name_task(exporter, (struct task_ids){ now->pid, now->tid }, thread->name);
	exporter->thread = row;
}

/* Leaves at least a mark of the mode and the sample's own address. */
static void build_chain(struct exporter *exporter, const struct ev5_bucket *bucket)
{
	struct ev5_view *view = exporter->view;
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, bucket->thread);
	u64 context = 0;

	exporter->chain.count = 0;
	ev5_view_stack(view, bucket, MAX_FRAMES);
	ev5_each(frame, &view->stack) {
		u64 address = ev5_perf_address(exporter->layout, thread, *frame);
		u64 own = ev5_perf_is_kernel(address) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (own != context)
			*ev5_push(&exporter->chain) = own;
		*ev5_push(&exporter->chain) = address;
		context = own;
	}
}

static void put_sample(struct exporter *exporter, u64 period)
{
	struct ev5_perf_file *file = &exporter->file;
	const struct ev5_perf_moment *now = &file->now;
	u64 address = exporter->chain.at[1], depth = exporter->chain.count;
	const struct {
		u64 event, address;
		u32 pid, tid;
		u64 time, cpu, period;
	} body = { now->event, address, now->pid, now->tid, now->time, now->cpu, period };

	ev5_perf_begin(file, PERF_RECORD_SAMPLE,
		       ev5_perf_is_kernel(address) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	ev5_bytes_add(&file->records, &body, sizeof(body));
	if (exporter->view->has_stacks) {
		ev5_bytes_add(&file->records, &depth, sizeof(depth));
		ev5_bytes_add(&file->records, exporter->chain.at, depth * sizeof(u64));
	}
	ev5_perf_end(file);
}

/* perf counts records, so a bucket of many samples becomes as many. */
static void put_bucket(struct exporter *exporter, const struct ev5_bucket *bucket, u64 clock_start)
{
	u64 weight = ev5_source_weight(exporter->view, bucket->source, bucket->events);
	struct ev5_perf_file *file = &exporter->file;

	file->now.time = clock_start + bucket->ns;
	file->now.cpu = bucket->cpu;
	file->now.event = bucket->source;
	if (bucket->thread != exporter->thread)
		switch_task(exporter, bucket->thread);
	build_chain(exporter, bucket);
	for (u64 i = 0; i < bucket->samples && !ferror_unlocked(file->out); i++)
		put_sample(exporter, weight / bucket->samples + (i < weight % bucket->samples));
}

static void put_losses(struct ev5_perf_file *file)
{
	const struct perf_event_header header = { PERF_RECORD_LOST_SAMPLES, 0, sizeof(u64) };

	for (size_t i = 0; i < file->source_count; i++) {
		u64 lost = ev5_account_lost(&file->view->sums[file->sources[i]].account);

		file->now.event = file->sources[i];
		if (lost)
			ev5_perf_record(file, header, &lost, NULL);
	}
}

int ev5_export_perf(struct ev5_view *view, FILE *out, const char *folder)
{
	struct ev5_profile *profile = &view->profile;
	/* To perf, a time of zero is none. */
	u64 clock_start = ev5_profile_fact(profile, EV5_FACT_CLOCK_START)->number ?: 1;
	struct exporter exporter = { view };

	ev5_view_keep_running(view, "perf.data");
	ev5_sort_by_time(view);
	ev5_perf_open(&exporter.file, view, out);
	exporter.layout = ev5_perf_layout_open(&exporter.file, folder);
	ev5_each(bucket, &profile->buckets) {
		ev5_progress("writing perf.data", bucket - profile->buckets.at, profile->buckets.count);
		if (bucket->source == view->source || exporter.file.source_count > 1)
			put_bucket(&exporter, bucket, clock_start);
	}
	ev5_progress_end();
	put_losses(&exporter.file);
	ev5_perf_close(&exporter.file);
	ev5_map_free(&exporter.task_ids);
	ev5_map_free(&exporter.names);
	free(exporter.chain.at);
	return ev5_perf_layout_close(exporter.layout);
}
