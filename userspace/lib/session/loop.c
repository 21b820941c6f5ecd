// SPDX-License-Identifier: LGPL-2.1-or-later
/* The one loop, which every recording, replay and reading of perf's files runs. */
#include "session/state.h"

#define FLUSH_NS	(500 * NS_PER_MS)
/* With many busy CPUs there is always a sample to read. This keeps us from spinning. */
#define ROUND_NS	(10 * NS_PER_MS)
/* The same for changes, whose files may be gone a moment later. */
#define URGENT_ROUND_NS	NS_PER_MS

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

static bool has_urgent_news(const struct ev5_polled *polled)
{
	for (size_t i = EV5_WATCHED; i < polled->urgent; i++)
		if (polled->at[i].revents)
			return true;
	return false;
}

static void watch_only(struct ev5_polled *polled, const struct ev5_watcher *watcher)
{
	polled->count = 0;
	for (size_t i = 0; i < EV5_WATCHED; i++)
		*ev5_push(polled) = (struct pollfd){ watcher ? watcher->fds[i] : -1, POLLIN };
}

/* The last round began at @last, which is zero if the next is to follow at once. */
static unsigned int wait_for_work(struct ev5_session *session, const struct ev5_watcher *watcher, u64 until, u64 last)
{
	struct ev5_polled *polled = &session->polled;
	unsigned int readable;
	u64 patience;

	watch_only(polled, watcher);
	patience = session->producer->ops->watch(session->producer, polled);
	until = ev5_min(ev5_min(until, ev5_now() + patience), watcher ? watcher->due_ns : UINT64_MAX);
	readable = wait_for(polled->at, polled->count, until);
	if (!readable && ev5_now() < last + ROUND_NS && !has_urgent_news(polled))
		readable = wait_for(polled->at, polled->urgent, ev5_min(last + ROUND_NS, until));
	if (!readable && ev5_now() < last + URGENT_ROUND_NS)
		readable = wait_for(polled->at, EV5_WATCHED, ev5_min(last + URGENT_ROUND_NS, until));
	return readable;
}

static int serve(struct ev5_session *session, struct ev5_watcher *watcher, unsigned int readable)
{
	int verdict = watcher->step(watcher, readable);

	while (watcher->holds_back) {
		watch_only(&session->polled, watcher);
		readable = wait_for(session->polled.at, EV5_WATCHED, ev5_min(watcher->due_ns, ev5_now() + FLUSH_NS));
		verdict = watcher->step(watcher, readable) ?: verdict;
	}
	return verdict;
}

int ev5_session_run(struct ev5_session *session, struct ev5_watcher *watcher)
{
	struct ev5_producer *producer = session->producer;
	bool is_live = producer->ops->watch;
	u64 now = ev5_now(), next_flush = now + FLUSH_NS;
	int supply = EV5_MORE_SOON, verdict = 0;

	while (!verdict && supply != EV5_EXHAUSTED && producer->running) {
		unsigned int readable = is_live ? wait_for_work(session, watcher, next_flush, supply == EV5_MORE_SOON ? 0 : now) : 0;

		now = ev5_now();
		supply = producer->ops->give(producer, false);
		if (supply < 0)
			return -1;
		if (!is_live)
			ev5_resolver_sweep(&session->resolver);
		verdict = watcher ? serve(session, watcher, readable) : 0;
		if (verdict || !is_live || now < next_flush)
			continue;
		verdict = ev5_session_flush(session) ?: watcher && watcher->flushed ? watcher->flushed(watcher) : 0;
		next_flush = now + FLUSH_NS;
	}
	return verdict < 0 ? -1 : 0;
}
