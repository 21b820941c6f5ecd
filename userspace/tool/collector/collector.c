// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <unistd.h>

#include "collector/notify.h"
#include "collector/state.h"

#define CHORES_NS	(500 * NS_PER_MS)
/* A period ends early when its profile is nearly full, but not more often than this. */
#define EARLY_GAP_NS	(2 * NS_PER_S)

static struct ev5_collector *collector_of(struct watcher *watcher)
{
	return (struct ev5_collector *)watcher;
}

/* If the file cannot be written, the counts stay, and go into the next. */
static int end_period(struct ev5_collector *collector)
{
	struct ev5_status status = ev5_session_status(collector->session);
	u64 every = collector->collecting->series.every_ns, now = ev5_now();

	collector->period_tried_ns = now;
	if (now >= collector->period_ends_ns)
		collector->period_ends_ns += ((now - collector->period_ends_ns) / every + 1) * every;
	if (ev5_session_settle(collector->session))
		return -1;
	if (ev5_session_account(collector->session, 0).taken || (status.running && !status.is_paused))
		return ev5_save_to_file(collector, NULL);
	ev5_collector_renew(collector, &collector->handed_over);
	return 0;
}

/* One file at a time keeps them in order. */
static bool can_end_period(const struct ev5_collector *collector)
{
	return collector->collecting->series.folder && !collector->stopping_ns && !ev5_is_handing_over(collector) &&
	       !ev5_collector_is_at(collector, EV5_SAVING_PERIOD);
}

static bool is_nearly_full(const struct ev5_collector *collector)
{
	struct ev5_status status = ev5_session_status(collector->session);

	return status.profile_bytes > status.max_bytes / 4 * 3 && ev5_now() > collector->period_tried_ns + EARLY_GAP_NS;
}

static void answer(struct ev5_collector *collector, int connection)
{
	char *status = ev5_collector_status(collector);

	ev5_control_reply(connection, status);
	free(status);
}

static int set_pause(struct ev5_session *session, bool paused)
{
	if (paused == ev5_session_status(session).is_paused)
		return ev5_fail("the collector is %s", paused ? "already paused" : "not paused");
	return ev5_session_pause(session, paused);
}

static int take_stop(struct ev5_collector *collector, struct ev5_caller *caller)
{
	collector->stopping_ns = caller->asked_ns;
	collector->discards = caller->request.kind == EV5_DO_STOP_AND_DISCARD;
	collector->stopper = caller->connection;
	caller->connection = -1;
	return 0;
}

/* Each answer has the counts as they stood when the request took effect. A stop is answered when all is over. */
static int obey(struct ev5_collector *collector, struct ev5_caller *caller)
{
	u32 kind = caller->request.kind;

	if (collector->stopping_ns && kind != EV5_DO_STATUS)
		return ev5_fail("the collector is stopping");
	if (kind == EV5_DO_STOP || kind == EV5_DO_STOP_AND_DISCARD)
		return take_stop(collector, caller);
	if ((kind == EV5_DO_PAUSE || kind == EV5_DO_RESUME) && set_pause(collector->session, kind == EV5_DO_PAUSE))
		return -1;
	if (!ev5_is_handing_over(collector) && !collector->has_ended && ev5_session_settle(collector->session))
		return -1;
	if (kind == EV5_DO_SAVE || kind == EV5_DO_SAVE_AND_RESET)
		return ev5_save_for_caller(collector, caller);
	answer(collector, caller->connection);
	if (kind == EV5_DO_RESET)
		ev5_collector_renew(collector, &collector->discarded);
	return 0;
}

static void serve(struct ev5_collector *collector)
{
	struct ev5_caller caller;

	while (ev5_control_next(&collector->control, ev5_is_handing_over(collector) && !collector->has_ended, &caller)) {
		if (obey(collector, &caller))
			ev5_control_reply(caller.connection, NULL);
		ev5_caller_close(&caller);
	}
}

/* With all its children stuck, only a restart can help. */
static void do_chores(struct ev5_collector *collector)
{
	bool was_lost = collector->socket_is_lost;

	collector->chores_ns = ev5_now() + CHORES_NS;
	collector->socket_is_lost = ev5_control_repair(&collector->control);
	if (collector->socket_is_lost && !was_lost)
		ev5_collector_complain(collector);
	if (collector->child_count < EV5_MAX_CHILDREN)
		ev5_notify("WATCHDOG=1");
}

void ev5_collector_step(struct ev5_collector *collector, bool readable)
{
	bool has_chores = ev5_now() >= collector->chores_ns;
	struct watcher *watcher = &collector->watcher;

	ev5_save_follow(collector);
	ev5_collector_tend(collector);
	if (has_chores)
		do_chores(collector);
	if (readable || has_chores)
		ev5_control_hear(&collector->control);
	serve(collector);
	if (can_end_period(collector) && (ev5_now() >= collector->period_ends_ns || (has_chores && is_nearly_full(collector))) &&
	    end_period(collector)) {
		collector->history->saving_fails = true;
		ev5_collector_complain(collector);
	}
	if (!ev5_is_handing_over(collector))
		ev5_send_next(collector);
	watcher->holds_back = ev5_is_handing_over(collector);
	watcher->due_ns = can_end_period(collector) ? ev5_min(collector->chores_ns, collector->period_ends_ns) : collector->chores_ns;
}

static int begin(struct watcher *watcher, struct ev5_session *session)
{
	struct ev5_collector *collector = collector_of(watcher);

	collector->session = session;
	ev5_session_limit(session, collector->collecting->memory_bytes);
	collector->began_ns = ev5_session_status(session).start_ns;
	collector->period_ends_ns = collector->began_ns + collector->collecting->series.every_ns;
	collector->collecting->ready();
	ev5_notify("READY=1");
	return 0;
}

static int step(struct watcher *watcher, struct ev5_session *session, bool readable)
{
	struct ev5_collector *collector = collector_of(watcher);

	collector->stopping_ns = collector->stopping_ns ?: watcher->asked_to_end_ns;
	ev5_collector_step(collector, readable);
	return !!collector->stopping_ns;
}

static int end(struct watcher *watcher, struct ev5_session *session)
{
	struct ev5_collector *collector = collector_of(watcher);
	char *words;

	ev5_notify("STOPPING=1");
	collector->stopping_ns = collector->stopping_ns ?: ev5_now();
	if (ev5_collector_end(collector))
		return -1;
	collector->last_words = ev5_collector_status(collector);
	if (collector->saved_to && collector->stopper < 0) {
		words = ev5_format("the collector has stopped; its samples are in %s", collector->saved_to);
		collector->collecting->say(words);
		free(words);
	}
	return 0;
}

static int check_places(const struct ev5_collecting *collecting)
{
	if (collecting->series.folder)
		return ev5_series_prepare(&collecting->series);
	return collecting->output_is_chosen ? ev5_draft_try(collecting->output) : 0;
}

int ev5_collect(const struct ev5_collecting *collecting)
{
	struct ev5_collector collector = {
		{ .begin = begin, .step = step, .end = end }, collecting, .pid = getpid(), .handover.socket = -1, .stopper = -1,
	};
	struct ev5_recording recording = collecting->recording;
	struct ev5_outcome outcome;
	int err;

	collector.history = mmap(NULL, sizeof(*collector.history), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (collector.history == MAP_FAILED)
		return ev5_fail("out of memory");
	ev5_notify_prepare();
	err = ev5_control_listen(&collector.control, collecting->socket);
	if (!err) {
		collector.watcher.fd = collector.control.epoll;
		recording.watcher = &collector.watcher;
		err = check_places(collecting) ?: ev5_record(&recording, &outcome);
		ev5_control_close(&collector.control, true);
	}
	/* This late, so that the module can be unloaded as soon as the caller hears. */
	if (collector.stopper >= 0) {
		ev5_control_reply(collector.stopper, err ? NULL : collector.last_words);
		close(collector.stopper);
	}
	free(collector.last_words);
	munmap(collector.history, sizeof(*collector.history));
	return err;
}
