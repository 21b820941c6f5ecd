// SPDX-License-Identifier: LGPL-2.1-or-later
/* The one loop, which every recording, replay and reading of perf's files runs. */
#include "session/state.h"

#define FLUSH_NS	(500 * NS_PER_MS)
/* With many busy CPUs there is always a sample to read. This keeps us from spinning. */
#define ROUND_NS	(10 * NS_PER_MS)

/* Waits for the first @count descriptors. Returns a bit for each of the watcher's that is readable. */
static unsigned int wait_for(struct pollfd *polled, size_t count, u64 until)
{
	u64 ns = until - ev5_min(until, ev5_now());
	unsigned int readable = 0;

	if (ppoll(polled, count, &(struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) }, NULL) > 0)
		for (size_t i = 0; i < EV5_WATCHED; i++)
			readable |= !!polled[i].revents << i;
	return readable;
}

/* Only the watcher can end the wait before @not_before. */
static unsigned int wait_for_work(struct ev5_session *session, const struct ev5_watcher *watcher, u64 until,
				  u64 not_before)
{
	struct ev5_polled *polled = &session->polled;
	unsigned int readable;
	u64 patience;

	polled->count = 0;
	for (size_t i = 0; i < EV5_WATCHED; i++)
		*ev5_push(polled) = (struct pollfd){ watcher ? watcher->fds[i] : -1, POLLIN };
	patience = session->producer->ops->watch(session->producer, polled);
	until = ev5_min(ev5_min(until, ev5_now() + patience), watcher ? watcher->due_ns : UINT64_MAX);
	readable = wait_for(polled->at, polled->count, until);
	if (readable || ev5_now() >= not_before)
		return readable;
	return wait_for(polled->at, EV5_WATCHED, ev5_min(not_before, until));
}

int ev5_session_run(struct ev5_session *session, struct ev5_watcher *watcher)
{
	struct ev5_producer *producer = session->producer;
	bool is_live = producer->ops->watch;
	u64 now = ev5_now(), next_flush = now + FLUSH_NS;
	int supply = EV5_MORE_SOON, verdict = 0;

	while (!verdict && supply != EV5_EXHAUSTED && producer->running) {
		u64 not_before = supply == EV5_MORE_SOON ? 0 : now + ROUND_NS;
		unsigned int readable = is_live ? wait_for_work(session, watcher, next_flush, not_before) : 0;

		now = ev5_now();
		supply = producer->ops->give(producer, false);
		if (supply < 0)
			return -1;
		if (!is_live)
			ev5_resolver_sweep(&session->resolver);
		verdict = watcher ? watcher->step(watcher, readable) : 0;
		if (verdict || !is_live || now < next_flush)
			continue;
		verdict = ev5_session_flush(session) ?: watcher && watcher->flushed ? watcher->flushed(watcher) : 0;
		next_flush = now + FLUSH_NS;
	}
	return verdict < 0 ? -1 : 0;
}
