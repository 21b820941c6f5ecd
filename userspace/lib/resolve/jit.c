// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "resolve/jit.h"

/* By how much a file's time can lag: a tick of the kernel, or on some file systems seconds. */
#define TICK_SLACK_NS	(20 * NS_PER_MS)
#define COARSE_SLACK_NS	(2 * NS_PER_S)
/* Code that proves to have been replaced within a slice of time loses its names for that slice. Slices grow by this factor. */
#define FIRST_SLICE_NS	(100 * NS_PER_MS)
#define SLICE_GROWTH	1.125

/* Whether a later program may have written the map, given the time that it bears. */
static bool was_rewritten(const struct ev5_producer *producer, const struct ev5_jit *jit, u64 modified, u64 slack)
{
	typeof(producer->lookups->date_of) date_of = producer->lookups->date_of;

	return (jit->ended && modified > date_of(producer, jit->ended, modified) + TICK_SLACK_NS) ||
	       (jit->successor_began && modified + slack >= date_of(producer, jit->successor_began, modified));
}

/* A map has no times of its own, and its name is only a process id. */
FILE *ev5_jit_open_map(const struct ev5_jit *jit, const struct ev5_producer *producer, struct ev5_profile *profile)
{
	struct ev5_words name = ev5_words("%sperf-%u.map", jit->directory == AT_FDCWD ? "/tmp/" : "", jit->pid);
	int fd = ev5_open_regular(jit->directory, name.text, O_NOFOLLOW);
	u64 modified, slack;

	if (fd < 0)
		return NULL;
	modified = ev5_modified_ns(fd);
	slack = (modified % NS_PER_S ? TICK_SLACK_NS : COARSE_SLACK_NS) + producer->date_doubt_ns;
	if (was_rewritten(producer, jit, modified, slack))
		ev5_profile_note(profile, "a JIT map was written anew by a later program with the same process id, so the earlier one's code has no names");
	else if (!jit->began || modified + slack >= producer->lookups->date_of(producer, jit->began, modified))
		return ev5_allocated(fdopen(fd, "r"));
	close(fd);
	return NULL;
}

struct ev5_jit_log *ev5_jit_log_open(int fd, const struct ev5_producer *producer)
{
	struct ev5_jit_log *log = ev5_alloc(1, sizeof(*log));

	log->fd = fd;
	log->dump.ignores_times = producer->has_other_clock;
	return log;
}

void ev5_jit_log_forget_rows(struct ev5_jit_log *log)
{
	free(log->spans.at);
	log->spans = (typeof(log->spans)){};
	log->first_sample = 0;
	ev5_map_free(&log->span_ids);
	ev5_map_free(&log->symbols);
}

void ev5_jit_log_shut(struct ev5_jit_log *log)
{
	if (log->fd >= 0)
		close(log->fd);
	log->fd = -1;
	ev5_jit_log_forget_rows(log);
	ev5_each_value(struct ev5_rule, rule, &log->rules)
		ev5_rule_free(rule);
	ev5_map_free(&log->rules);
	ev5_jitdump_free(&log->dump);
}

/* As far as is known by now. */
static const struct ev5_jit_load *load_at(struct ev5_jit_log *log, u64 address, u64 time)
{
	if (time >= log->read_ns || !log->dump.offset) {
		log->read_ns = ev5_max(ev5_now(), time);
		ev5_jitdump_read(&log->dump, log->fd);
	}
	return ev5_jitdump_find(&log->dump, address, time, time, &(bool){ false });
}

static u64 number_of(const struct ev5_jit_log *log, const struct ev5_jit_load *load)
{
	return load ? load - log->dump.loads.at + 1 : 0;
}

/* Zero where the file is complete, so that nothing can prove otherwise. */
static u64 slice_of(struct ev5_jit_log *jit_log, u64 time)
{
	jit_log->first_sample = jit_log->first_sample ?: time;
	if (time < jit_log->dump.latest || jit_log->dump.ignores_times)
		return 0;
	time -= ev5_min(time, jit_log->first_sample);
	return 1 + (u64)(log(1 + (double)time * (SLICE_GROWTH - 1) / FIRST_SLICE_NS) / log(SLICE_GROWTH));
}

u64 ev5_jit_log_location(struct ev5_jit_log *log, struct ev5_profile *profile, const struct ev5_location *location, u64 first, u64 last)
{
	u64 load = number_of(log, load_at(log, location->offset - (location->kind == EV5_AFTER_CALL), last));
	u64 *id = ev5_map_at(&log->span_ids, location->offset, load << 32 | slice_of(log, last) << 8 | location->kind);
	struct ev5_jit_span *span;

	if (!*id) {
		u64 row = ev5_profile_add(profile, EV5_LOCATIONS, location);

		*ev5_push(&log->spans) = (struct ev5_jit_span){ row, first, last };
		*id = log->spans.count;
	}
	span = &log->spans.at[*id - 1];
	span->first = ev5_min(span->first, first);
	span->last = ev5_max(span->last, last);
	return span->location;
}

const struct ev5_rule *ev5_jit_log_rule(struct ev5_jit_log *log, u64 address, u64 time, const struct ev5_arch *arch)
{
	const struct ev5_jit_load *load = load_at(log, address, time);
	u64 *rule = load && load->unwinding.size ? ev5_map_at(&log->rules, number_of(log, load), address) : NULL, frames_address;

	if (rule && !*rule) {
		struct ev5_cursor frames = ev5_jitdump_frames(&log->dump, log->fd, load, &frames_address);

		*rule = (uintptr_t)ev5_rule_of_jit(frames, frames_address, address, arch);
	}
	return rule && ((const struct ev5_rule *)*rule)->known ? (const void *)*rule : NULL;
}

static u64 symbol_for(struct ev5_jit_log *log, struct ev5_profile *profile, const struct ev5_jit_load *load, u64 object)
{
	u64 *id = ev5_map_at(&log->symbols, number_of(log, load), 0);

	if (!*id)
		*id = ev5_profile_add(profile, EV5_SYMBOLS, &(struct ev5_symbol){
			ev5_text_id(profile, ev5_string(&log->dump.names, load->name)), object, load->start, load->size
		});
	return *id;
}

static void name_span(struct ev5_jit_log *log, struct ev5_profile *profile, struct ev5_jit_span *span)
{
	const struct ev5_location *location = ev5_location_at(profile, span->location);
	u64 address = location->offset - (location->kind == EV5_AFTER_CALL), symbol;
	bool is_disputed = false;
	const struct ev5_jit_load *load = ev5_jitdump_find(&log->dump, address, span->first, span->last, &is_disputed);
	const char *file;
	u32 line = 0;

	symbol = load ? symbol_for(log, profile, load, location->object) : 0;
	if (is_disputed)
		ev5_profile_note(profile, "a jitdump gives some addresses several names at about the time of their samples; those are left unnamed");
	if (symbol == span->symbol)
		return;
	span->symbol = symbol;
	ev5_profile_add(profile, EV5_NAMES, &(struct ev5_name){ span->location, symbol });
	file = load ? ev5_jitdump_line(&log->dump, log->fd, load, address, &line) : NULL;
	if (file)
		ev5_profile_add(profile, EV5_LINES, &(struct ev5_line){ span->location, ev5_text_id(profile, file), line });
}

void ev5_jit_log_name(struct ev5_jit_log *log, struct ev5_profile *profile)
{
	ev5_jitdump_read(&log->dump, log->fd);
	if (log->dump.is_given_up)
		ev5_profile_note(profile, "a jitdump is damaged, or tells of more than 4 million pieces of code; what ran after that point has no names");
	ev5_each(span, &log->spans)
		if (!log->dump.is_given_up || span->last <= log->dump.latest)
			name_span(log, profile, span);
}
