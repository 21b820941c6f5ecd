// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis/report.h"

const char *const ev5_grouping_names[EV5_GROUPINGS] = {
	"symbol", "object", "line", "address", "process", "thread", "cpu", "cgroup", "command", "time", "state", "waker",
};

struct key {
	u64 a;
	u64 b;
};

u32 ev5_key_set(const struct ev5_report_options *options)
{
	u32 keys = 0;

	for (size_t i = 0; i <= options->further_keys; i++)
		keys |= 1U << ev5_key_at(options, i);
	return keys;
}

void ev5_report_fit_view(const struct ev5_report_options *options, struct ev5_view_options *view)
{
	u32 keys = ev5_key_set(options);

	/* A line belongs to the innermost function, and an offset to the outermost. */
	if (keys & (EV5_KEY(LINE) | EV5_KEY(ADDRESS)))
		view->inline_functions = keys & EV5_KEY(LINE);
	view->loading.ignore_cpus = !(keys & EV5_KEY(CPU));
	view->loading.ignore_threads = !(keys & ~(EV5_FRAME_KEYS | EV5_KEY(TIME) | EV5_KEY(STATE)));
	view->loading.apart = keys & EV5_KEY(TIME);
	view->loading.slice_ns = options->slice_ns;
	view->loading.most_slices = keys & EV5_KEY(TIME) ? EV5_MOST_CHOSEN_SLICES : 0;
	view->loading.apart_if_wall = options->wakers;
}

static struct key sample_key(const struct ev5_report *report, enum ev5_grouping by, const struct ev5_bucket *bucket)
{
	const struct ev5_thread *thread = ev5_thread_at(&report->view->profile, bucket->thread);
	const struct ev5_thread *waker = ev5_thread_at(&report->view->profile, thread->waker);

	switch (by) {
	case EV5_BY_PROCESS:
		return (struct key){ thread->pid, thread->host << 32 | thread->process_name };
	case EV5_BY_THREAD:
		return (struct key){ thread->pid << 32 | thread->tid, thread->host << 32 | thread->name };
	case EV5_BY_CPU:
		return (struct key){ bucket->cpu, thread->host };
	case EV5_BY_CGROUP:
		return (struct key){ thread->cgroup, thread->host };
	case EV5_BY_COMMAND:
		return (struct key){ thread->process_name };
	case EV5_BY_TIME:
		return (struct key){ ev5_slice_of(&report->slices, bucket->ns) };
	case EV5_BY_STATE:
		return (struct key){ ev5_known_state(thread->state) };
	default:
		return (struct key){ waker->pid << 32 | waker->tid, thread->host << 2 | !thread->waker << 1 | !thread->state };
	}
}

static u64 extend_group(struct ev5_row_finder *finder, u64 group, u64 word)
{
	u64 *id = ev5_map_at(&finder->groups, group, word);

	*id = *id ?: finder->groups.count;
	return *id;
}

void ev5_row_finder_begin(struct ev5_row_finder *finder, const struct ev5_bucket *bucket)
{
	finder->group = 0;
	for (u32 keys = finder->report->keys & ~EV5_FRAME_KEYS; keys; keys &= keys - 1) {
		struct key key = sample_key(finder->report, __builtin_ctz(keys), bucket);

		finder->group = extend_group(finder, extend_group(finder, finder->group, key.a), key.b);
	}
}

static u64 line_key(struct ev5_row_finder *finder, u64 location)
{
	u64 *key = ev5_map_at(&finder->lines, location, 0);
	struct ev5_source_line line;

	if (!*key) {
		ev5_view_line(finder->report->view, location, &line);
		*key = (ev5_text_id(&finder->report->view->profile, line.file ?: "") + 1) << 32 | line.line;
	}
	return *key;
}

/* Files of one path are apart if their builds are, but kernels or anonymous memory never. */
static u64 build_of(const struct ev5_profile *profile, u64 id)
{
	const struct ev5_object *object = ev5_object_at(profile, id);

	if (object->kind != EV5_OBJECT_FILE && object->kind != EV5_OBJECT_VDSO)
		return 0;
	return object->build_id ?: ev5_hash(object->size, object->modified);
}

/* The finest of the keys decides, since it implies the coarser ones. */
static u64 *frame_slot(struct ev5_row_finder *finder, struct ev5_view_frame frame)
{
	const struct ev5_view *view = finder->report->view;
	const struct ev5_location *location = ev5_location_at(&view->profile, frame.location);
	u32 keys = finder->report->keys;

	if (keys & EV5_KEY(ADDRESS))
		return ev5_map_at(&finder->frames, (u64)frame.function << 32 | location->object << 1 | (location->kind == EV5_IN_BUCKET),
				  location->offset);
	if (keys & EV5_KEY(LINE))
		return ev5_map_at(&finder->frames, frame.function, line_key(finder, frame.location));
	if (!(keys & EV5_KEY(SYMBOL)))
		return ev5_map_at(&finder->frames, view->functions.at[frame.function].object_path, build_of(&view->profile, location->object));
	ev5_reserve(&finder->functions, frame.function + 1);
	return &finder->functions.at[frame.function];
}

u64 *ev5_row_finder_search(struct ev5_row_finder *finder, struct ev5_view_frame frame)
{
	u64 *slot;

	if (!(finder->report->keys & EV5_FRAME_KEYS))
		return ev5_map_at(&finder->rows, finder->group, 0);
	slot = frame_slot(finder, frame);
	if (!finder->group)
		return slot;
	*slot = *slot ?: ++finder->frame_keys;
	return ev5_map_at(&finder->rows, finder->group, *slot);
}

void ev5_row_finder_free(struct ev5_row_finder *finder)
{
	ev5_map_free(&finder->groups);
	ev5_map_free(&finder->frames);
	ev5_map_free(&finder->rows);
	ev5_map_free(&finder->lines);
	free(finder->functions.at);
}
