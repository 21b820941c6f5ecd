// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/state.h"

static struct ev5_collector *collector_of(struct watcher *watcher)
{
	return (struct ev5_collector *)watcher;
}

static void renew(struct ev5_session *session, u64 *tally)
{
	*tally += ev5_session_account(session, 0).kept;
	ev5_session_renew(session);
}

/* If the file cannot be written, the counts stay, and go into the next. */
static int rotate(struct ev5_collector *collector, struct ev5_session *session)
{
	struct ev5_status status = ev5_session_status(session);

	if (ev5_session_settle(session))
		return -1;
	if ((ev5_session_account(session, 0).taken || (status.running && !status.is_paused)) &&
	    ev5_save_to_file(collector, session, NULL))
		return -1;
	renew(session, &collector->handed_over);
	return 0;
}

static void answer(struct ev5_collector *collector, struct ev5_session *session, int connection)
{
	char *status = ev5_collector_status(collector, session);

	ev5_control_reply(connection, status);
	free(status);
}

static int set_pause(struct ev5_session *session, bool paused)
{
	if (paused == ev5_session_status(session).is_paused)
		return ev5_fail("the collector is %s", paused ? "already paused" : "not paused");
	return ev5_session_pause(session, paused);
}

/* Each answer has the counts as they stood when the request took effect. */
static int obey(struct ev5_collector *collector, struct ev5_session *session,
		const struct ev5_request *request, int connection, int file)
{
	u32 kind = request->kind;

	if ((kind == EV5_DO_PAUSE || kind == EV5_DO_RESUME) && set_pause(session, kind == EV5_DO_PAUSE))
		return -1;
	if (ev5_session_settle(session))
		return -1;
	if (kind != EV5_DO_SAVE && kind != EV5_DO_SAVE_AND_RESET)
		answer(collector, session, connection);
	else if (ev5_save_for_caller(collector, session, connection, file, request->file_name))
		return -1;
	if (kind == EV5_DO_RESET)
		renew(session, &collector->discarded);
	if (kind == EV5_DO_SAVE_AND_RESET)
		renew(session, &collector->handed_over);
	return 0;
}

/* Returns 1 for a stop, which is answered when all is over. */
static int serve(struct ev5_collector *collector, struct ev5_session *session)
{
	struct ev5_request request;
	int file, connection = ev5_control_accept(&collector->control, &request, &file);
	bool stops;

	if (connection < 0)
		return 0;
	stops = request.kind == EV5_DO_STOP || request.kind == EV5_DO_STOP_AND_DISCARD;
	if (!stops && obey(collector, session, &request, connection, file))
		ev5_control_reply(connection, NULL);
	if (file >= 0)
		close(file);
	if (stops)
		collector->stopper = connection;
	else
		close(connection);
	collector->discards = request.kind == EV5_DO_STOP_AND_DISCARD;
	return stops;
}

static void reap(struct ev5_collector *collector, int flags)
{
	int status;

	while (collector->children && waitpid(-1, &status, flags) > 0) {
		collector->children--;
		if (!WIFSIGNALED(status))
			continue;
		ev5_set_error(false, "the process that saves was ended by signal %d", WTERMSIG(status));
		ev5_collector_complain(collector);
	}
}

static int begin(struct watcher *watcher, struct ev5_session *session)
{
	struct ev5_collector *collector = collector_of(watcher);
	u64 every = collector->collecting->series.every_ns;

	collector->began_ns = ev5_session_status(session).start_ns;
	watcher->due_ns = every ? collector->began_ns + every : UINT64_MAX;
	collector->collecting->ready();
	return 0;
}

static int step(struct watcher *watcher, struct ev5_session *session, bool readable)
{
	struct ev5_collector *collector = collector_of(watcher);
	u64 every = collector->collecting->series.every_ns;

	reap(collector, WNOHANG);
	if (ev5_now() >= watcher->due_ns) {
		if (rotate(collector, session))
			ev5_collector_complain(collector);
		watcher->due_ns += ((ev5_now() - watcher->due_ns) / every + 1) * every;
	}
	return readable ? serve(collector, session) : 0;
}

static void answer_stopper(struct ev5_collector *collector, const char *status)
{
	if (collector->stopper < 0)
		return;
	ev5_control_reply(collector->stopper, status);
	close(collector->stopper);
	collector->stopper = -1;
}

/* Returns 1, which has the collector go on without sampling. */
static int keep_unsaved(struct ev5_collector *collector, const struct ev5_session *session)
{
	const char *socket = collector->collecting->socket;
	char *option = socket ? ev5_format(" --socket %s", socket) : ev5_copy("");

	ev5_set_error(false, "%s; the collector has stopped sampling, and keeps its %llu samples: get them with 'ev5prof collector save%s --reset FILE', and then stop it again",
		      ev5_error(), ev5_session_account(session, 0).kept, option);
	free(option);
	answer_stopper(collector, NULL);
	ev5_collector_complain(collector);
	return 1;
}

/* Gives the place where the counts went, if there was any need. */
static int save_last(struct ev5_collector *collector, struct ev5_session *session, const char **place)
{
	const struct ev5_collecting *collecting = collector->collecting;
	bool is_wanted = ev5_session_account(session, 0).kept || (collecting->output_is_chosen && !collector->history->failures);

	*place = NULL;
	if (collector->discards)
		return 0;
	if (collecting->series.folder) {
		*place = collecting->series.folder;
		return rotate(collector, session);
	}
	*place = is_wanted ? collecting->output : NULL;
	return *place ? ev5_save_to_file(collector, session, *place) : 0;
}

static int end(struct watcher *watcher, struct ev5_session *session)
{
	struct ev5_collector *collector = collector_of(watcher);
	const char *place;
	u64 failures;
	char *words;

	reap(collector, 0);
	failures = collector->history->failures;
	if (save_last(collector, session, &place))
		return ev5_session_account(session, 0).kept ? keep_unsaved(collector, session) : -1;
	reap(collector, 0);
	if (collector->history->failures > failures)
		return ev5_fail("%s", collector->history->last_error);
	collector->saved_to = place;
	collector->last_words = ev5_collector_status(collector, session);
	if (place && collector->stopper < 0) {
		words = ev5_format("the collector has stopped; its samples are in %s", place);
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
		{ .begin = begin, .step = step, .end = end }, collecting, .pid = getpid(), .stopper = -1,
	};
	struct ev5_recording recording = collecting->recording;
	struct ev5_outcome outcome;
	int err;

	collector.history = mmap(NULL, sizeof(*collector.history), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (collector.history == MAP_FAILED)
		return ev5_fail("out of memory");
	err = ev5_control_listen(&collector.control, collecting->socket);
	if (!err) {
		collector.watcher.fd = collector.control.socket;
		recording.watcher = &collector.watcher;
		err = check_places(collecting) ?: ev5_record(&recording, &outcome);
		ev5_control_close(&collector.control, true);
	}
	/* This late, so that the module can be unloaded as soon as the caller hears. */
	answer_stopper(&collector, err ? NULL : collector.last_words);
	free(collector.last_words);
	munmap(collector.history, sizeof(*collector.history));
	return err;
}
