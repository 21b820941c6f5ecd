// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/quantity.h"
#include "resolve/spells.h"

static u64 name_id(struct ev5_profile *profile, const char *name)
{
	return ev5_text_id(profile, ev5_words("%.16s", name).text);
}

static u64 waker_row(struct ev5_spells *spells, struct ev5_profile *profile, const struct ev5prof_spell *spell)
{
	struct ev5_thread waker = {
		spell->waker_pid, spell->waker_tid, name_id(profile, spell->waker_process_name), name_id(profile, spell->waker_thread_name)
	};
	u64 *row = ev5_map_at(&spells->wakers, waker.pid << 32 | waker.tid, waker.process_name << 32 | waker.name);

	*row = *row ?: ev5_profile_add(profile, EV5_THREADS, &waker);
	return *row;
}

u32 ev5_spells_thread(struct ev5_spells *spells, struct ev5_profile *profile, u32 thread, const struct ev5prof_spell *spell)
{
	struct ev5_thread waiting = *ev5_thread_at(profile, thread);
	u64 *row;

	if (spell->state == EV5PROF_RUNNING)
		return thread;
	waiting.state = spell->state;
	waiting.waker = spell->waker_tid ? waker_row(spells, profile, spell) : 0;
	row = ev5_map_at(&spells->rows, thread, waiting.waker << 32 | waiting.state);
	*row = *row ?: ev5_profile_add(profile, EV5_THREADS, &waiting);
	return *row;
}

void ev5_spells_free(struct ev5_spells *spells)
{
	ev5_map_free(&spells->wakers);
	ev5_map_free(&spells->rows);
}
