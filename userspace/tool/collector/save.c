// SPDX-License-Identifier: GPL-2.0-only
/* Writes a collector's profile, from a child's copy of its memory. */
#include <fcntl.h>
#include <unistd.h>

#include "collector/state.h"

/* Beyond this many, something is stuck, and more would only pile up. */
#define MAX_CHILDREN	8

void ev5_collector_complain(struct ev5_collector *collector)
{
	struct ev5_history *history = collector->history;

	snprintf(history->last_error, sizeof(history->last_error), "%s", ev5_error());
	__atomic_add_fetch(&history->failures, 1, __ATOMIC_RELAXED);
	collector->collecting->say(ev5_error());
}

static int await_samples(int from_child)
{
	char verdict[sizeof(((struct ev5_history *)0)->last_error)] = "";
	ssize_t got = read(from_child, verdict, sizeof(verdict) - 1);

	close(from_child);
	if (got <= 0)
		return ev5_fail("the process that saves was killed");
	return *verdict ? ev5_fail("%s", verdict) : 0;
}

/* Returns a pipe to the parent in the child, and in the parent 0 or -1. */
static int fork_saver(struct ev5_collector *collector)
{
	int ends[2];
	pid_t pid;

	if (collector->children >= MAX_CHILDREN)
		return ev5_fail("%d earlier saves have not ended; the counts are kept", MAX_CHILDREN);
	if (pipe2(ends, O_CLOEXEC))
		return ev5_fail("cannot make a pipe: %s", strerror(errno));
	pid = fork();
	close(ends[pid ? 1 : 0]);
	if (pid < 0) {
		close(ends[0]);
		return ev5_fail("cannot fork in order to save: %s", strerror(errno));
	}
	if (pid) {
		collector->children++;
		return await_samples(ends[0]);
	}
	/* The lock must end with the collector, however long this takes. */
	ev5_control_close(&collector->control, false);
	return ends[1];
}

static int tell_parent(int to_parent, int err)
{
	const char *verdict = err ? ev5_error() : "";

	/* A collector that was killed meanwhile is no reason to give up its samples. */
	dprintf(to_parent, "%s%c", verdict, '\0');
	return err;
}

int ev5_save_for_caller(struct ev5_collector *collector, struct ev5_session *session, int connection,
			int file, const char *name)
{
	int to_parent = fork_saver(collector);
	char *status;

	if (to_parent <= 0)
		return to_parent;
	ev5_session_disown(session);
	status = ev5_collector_status(collector, session);
	if (tell_parent(to_parent, ev5_session_write_copy(session, file, name)))
		_exit(EXIT_FAILURE);
	/* The caller keeps a file that lacks only names: after a reset it is the only copy. */
	if (ev5_session_write_names(session)) {
		ev5_set_error(false, "%s; it has the samples, but not all names", ev5_error());
		ev5_control_reply_partly(connection);
	} else {
		ev5_control_reply(connection, status);
	}
	_exit(EXIT_SUCCESS);
}

static int complete_file(struct ev5_collector *collector, struct ev5_session *session,
			 struct ev5_draft *draft, bool in_series)
{
	int err;

	/* Without its names, it still opens. */
	if (ev5_session_write_names(session))
		ev5_collector_complain(collector);
	err = in_series ? ev5_series_add(&collector->collecting->series, draft) :
			  ev5_draft_publish_durably(draft);
	if (!draft->name)
		__atomic_add_fetch(&collector->history->files, 1, __ATOMIC_RELAXED);
	ev5_draft_keep(draft);
	return err;
}

int ev5_save_to_file(struct ev5_collector *collector, struct ev5_session *session, const char *path)
{
	int to_parent = fork_saver(collector);
	struct ev5_draft draft;

	if (to_parent <= 0)
		return to_parent;
	ev5_session_disown(session);
	if (path ? ev5_draft_open(&draft, path) : ev5_series_open(&collector->collecting->series, &draft)) {
		tell_parent(to_parent, -1);
		_exit(EXIT_FAILURE);
	}
	if (!tell_parent(to_parent, ev5_session_write_copy(session, draft.fd, draft.path)) &&
	    complete_file(collector, session, &draft, !path))
		ev5_collector_complain(collector);
	ev5_draft_close(&draft);
	_exit(EXIT_SUCCESS);
}
