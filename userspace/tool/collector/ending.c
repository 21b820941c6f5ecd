// SPDX-License-Identifier: GPL-2.0-only
/* A collector's last save. Each step has its time, counted from the request to stop, so that all is over within 30 s. */
#include <poll.h>
#include <unistd.h>

#include "collector/state.h"

#define EARLIER_SAVE_S	12
#define LAST_SAVE_S	18
#define RESCUE_S	2
#define NAMES_S		25
#define COMMAND_S	26
#define LIST_S		28
/* What an earlier save, and the command on the files that wait, get even if the end came at once. */
#define GRACE_NS	(5 * NS_PER_S)
#define ROUND_MS	20

static u64 after(const struct ev5_collector *collector, u64 seconds)
{
	return collector->stopping_ns + seconds * NS_PER_S;
}

static bool is_saving(const struct ev5_collector *collector)
{
	return ev5_collector_is_at(collector, EV5_SAVING_PERIOD);
}

static bool is_sending(const struct ev5_collector *collector)
{
	return ev5_collector_is_at(collector, EV5_SENDING);
}

/* Callers are served meanwhile. */
static void wait_while(struct ev5_collector *collector, bool (*goes_on)(const struct ev5_collector *), u64 until)
{
	ev5_collector_step(collector, true);
	while (goes_on(collector) && ev5_now() < until) {
		poll(&(struct pollfd){ collector->control.epoll, POLLIN }, 1, ROUND_MS);
		ev5_collector_step(collector, true);
	}
}

static int hand_over(struct ev5_collector *collector, const char *path, u64 until)
{
	if (ev5_save_to_file(collector, path))
		return -1;
	collector->handover.deadline_ns = until;
	wait_while(collector, ev5_is_handing_over, UINT64_MAX);
	return collector->handover.has_failed ? ev5_fail("%s", collector->history->last_error) : 0;
}

/* Always fails, having tried the places that are most likely to have room. */
static int rescue(struct ev5_collector *collector, u64 samples)
{
	static const char *const folders[] = { "/var/tmp", "/dev/shm" };
	char cause[EV5_ERROR_BYTES / 2];

	snprintf(cause, sizeof(cause), "%.*s", (int)strcspn(ev5_error(), ";"), ev5_error());
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		struct ev5_words path = ev5_words("%s/ev5prof-%llu-%d.data", folders[i], ev5_date() / NS_PER_S, collector->pid);

		if (hand_over(collector, path.text, ev5_max(ev5_now(), after(collector, LAST_SAVE_S)) + RESCUE_S * NS_PER_S))
			continue;
		wait_while(collector, is_saving, after(collector, NAMES_S));
		return ev5_fail("%s; the collector has stopped, and its last %llu samples are in %s instead", cause, samples, path.text);
	}
	return ev5_fail("%s; the collector has stopped, and its last %llu samples are lost", cause, samples);
}

/* NULL if there is no need. */
static const char *last_place(const struct ev5_collector *collector)
{
	const struct ev5_collecting *collecting = collector->collecting;
	struct ev5_account account = ev5_session_account(collector->session, 0);

	if (collector->discards)
		return NULL;
	if (collecting->series.folder)
		return collecting->series.folder;
	return account.kept || collecting->output_is_chosen ? collecting->output : NULL;
}

static int save_last(struct ev5_collector *collector)
{
	const char *place = last_place(collector), *path = collector->collecting->series.folder ? NULL : place;
	struct ev5_account account = ev5_session_account(collector->session, 0);

	ev5_collector_hurry(collector, EV5_SAVING_PERIOD, UINT64_MAX - 1, SIGTERM);
	wait_while(collector, is_saving, ev5_min(ev5_now() + GRACE_NS, after(collector, EARLIER_SAVE_S)));
	collector->history->saving_fails = false;
	if (place && (path || account.taken) && hand_over(collector, path, after(collector, LAST_SAVE_S)))
		return account.kept ? rescue(collector, account.kept) : -1;
	wait_while(collector, is_saving, after(collector, NAMES_S));
	if (is_saving(collector))
		return ev5_fail("the collector has stopped, and its last samples are written, but their file is not yet complete in %s",
				place ?: collector->collecting->series.folder);
	collector->saved_to = place;
	return collector->history->saving_fails ? ev5_fail("%s", collector->history->last_error) : 0;
}

/* What still waits afterwards is sent by the next collector. */
static void send_last(struct ev5_collector *collector)
{
	collector->sending.due_ns = 0;
	wait_while(collector, is_sending, ev5_min(ev5_now() + GRACE_NS, after(collector, COMMAND_S)));
	collector->sending.is_over = true;
	ev5_collector_hurry(collector, EV5_SENDING, 0, 0);
	wait_while(collector, is_sending, after(collector, LIST_S));
	ev5_collector_hurry(collector, EV5_SENDING, 0, SIGKILL);
}

int ev5_collector_end(struct ev5_collector *collector)
{
	char error[EV5_ERROR_BYTES] = "";

	collector->has_ended = true;
	if (save_last(collector))
		snprintf(error, sizeof(error), "%s", ev5_error());
	send_last(collector);
	return *error ? ev5_fail("%s", error) : 0;
}
