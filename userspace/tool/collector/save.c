// SPDX-License-Identifier: GPL-2.0-only
/* Writes a collector's profile, from a child's copy of its memory. */
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/state.h"
#include "export/export.h"
#include "profile/file.h"

/* For the samples to be written, and for the whole file. */
#define HANDOVER_NS	(10 * NS_PER_S)
#define SAVE_NS		(300 * NS_PER_S)
/* How long a file whose samples are written waits for room for the rest. */
#define ROOM_WAIT_S	200

/* A file that is made in memory, and so can be written again if the disk is full. */
struct staged {
	int memory;
	off_t written;
	struct ev5_draft draft;
};

void ev5_collector_renew(struct ev5_collector *collector, u64 *tally)
{
	struct ev5_account account = ev5_session_account(collector->session, 0);

	*tally += account.kept;
	collector->lost_earlier += ev5_account_lost(&account);
	ev5_session_renew(collector->session);
}

/* As ev5_collector_fork(); and the child gets its socket in the handover. */
static pid_t begin_handover(struct ev5_collector *collector, enum ev5_job job)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return ev5_fail("cannot make a socket: %s; the counts are kept", strerror(errno));
	pid = ev5_collector_fork(collector, job, SAVE_NS);
	close(ends[!pid ? 0 : 1]);
	if (pid < 0) {
		close(ends[0]);
		return -1;
	}
	collector->handover = (struct ev5_handover){ ends[!pid ? 1 : 0], pid, ev5_now() + HANDOVER_NS, -1 };
	if (pid)
		epoll_ctl(collector->control.epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){ EPOLLIN });
	return pid;
}

/* Gives 1 while there is no answer. */
static int hear_child(const struct ev5_handover *handover)
{
	char error[EV5_ERROR_BYTES] = "";
	ssize_t got = recv(handover->socket, error, sizeof(error) - 1, MSG_DONTWAIT);

	if (got > 0)
		return *error ? ev5_fail("%s", error) : 0;
	if (!got || errno != EAGAIN)
		return ev5_fail("the process that saves was killed; the counts are kept");
	if (ev5_now() < handover->deadline_ns)
		return 1;
	kill(handover->pid, SIGKILL);
	return ev5_fail("the file did not take the samples in time; the counts are kept");
}

void ev5_save_follow(struct ev5_collector *collector)
{
	struct ev5_handover *handover = &collector->handover;
	int verdict = handover->socket < 0 ? 1 : hear_child(handover);

	if (verdict > 0)
		return;
	handover->has_failed = verdict;
	if (verdict && handover->connection >= 0)
		ev5_control_reply(handover->connection, NULL);
	else if (verdict)
		ev5_collector_complain(collector);
	if (handover->connection >= 0)
		close(handover->connection);
	else
		collector->history->saving_fails = verdict;
	epoll_ctl(collector->control.epoll, EPOLL_CTL_DEL, handover->socket, NULL);
	shutdown(handover->socket, SHUT_RDWR);
	close(handover->socket);
	handover->socket = -1;
	/* In the end, the status is to show the last profile. */
	if (!verdict && (!collector->has_ended || collector->collecting->series.folder))
		ev5_collector_renew(collector, &collector->handed_over);
}

/* The parent either takes the answer and hangs up, or kills us: so the samples never count twice. */
static int tell_parent(const struct ev5_collector *collector, int err)
{
	const char *error = err ? ev5_error() : "";

	if (collector->handover.socket < 0)
		return err;
	send(collector->handover.socket, error, strlen(error) + 1, MSG_NOSIGNAL);
	recv(collector->handover.socket, &(char){ 0 }, 1, 0);
	return err;
}

int ev5_save_for_caller(struct ev5_collector *collector, struct ev5_caller *caller)
{
	bool resets = caller->request.kind == EV5_DO_SAVE_AND_RESET;
	char *status = ev5_collector_status(collector);
	pid_t pid = resets ? begin_handover(collector, EV5_SAVING_FOR_CALLER) :
			     ev5_collector_fork(collector, EV5_SAVING_FOR_CALLER, SAVE_NS);

	if (pid > 0 && resets) {
		collector->handover.connection = caller->connection;
		caller->connection = -1;
	}
	if (pid) {
		free(status);
		return pid < 0 ? -1 : 0;
	}
	if (tell_parent(collector, ev5_session_write_copy(collector->session, caller->file, caller->request.file_name))) {
		ev5_control_reply(caller->connection, NULL);
	} else if (ev5_session_write_names(collector->session)) {
		/* The caller keeps a file that lacks only names: after a reset it is the only copy. */
		ev5_set_error(false, "%s; it has the samples, but not all names", ev5_error());
		ev5_control_reply_partly(caller->connection);
	} else {
		ev5_control_reply(caller->connection, status);
	}
	_exit(EXIT_SUCCESS);
}

/* Writes what the draft lacks. */
static int catch_up(struct staged *file)
{
	char block[1 << 16];
	ssize_t got;

	while ((got = pread(file->memory, block, sizeof(block), file->written)) > 0) {
		int err = ev5_draft_write(&file->draft, block, got);

		if (err) {
			lseek(file->draft.fd, file->written, SEEK_SET);
			return ev5_fail_to_write(file->draft.path, -err);
		}
		file->written += got;
	}
	return 0;
}

/* SIGTERM ends the wait. */
static int catch_up_patiently(struct ev5_collector *collector, struct staged *file)
{
	sigset_t hurry;

	sigemptyset(&hurry);
	sigaddset(&hurry, SIGTERM);
	for (int waited = 0; catch_up(file); waited++) {
		if ((errno != ENOSPC && errno != EDQUOT) || waited == ROOM_WAIT_S || collector->has_ended)
			return -1;
		collector->history->saving_fails = true;
		if (!waited)
			ev5_collector_complain(collector);
		if (sigtimedwait(&hurry, NULL, &(struct timespec){ 1 }) > 0)
			collector->has_ended = true;
	}
	return 0;
}

static int stage_pprof(const struct staged *profile, struct staged *pprof)
{
	struct ev5_words path = ev5_words("/proc/self/fd/%d", profile->memory);
	struct ev5_view_options options = { .loading.ignore_cpus = true };
	FILE *out = fdopen(pprof->memory, "w");
	struct ev5_view view;
	int err;

	if (!out)
		return ev5_fail("cannot make a file in memory: %s", strerror(errno));
	*ev5_push(&options.inputs) = path.text;
	options.stays_offline = true;
	err = ev5_view_open(&view, &options) ?: ev5_export_pprof_for_store(&view, out);
	ev5_view_close(&view);
	return err;
}

/* Puts the new file in the place of @file. If this fails, that is still there. */
static int convert(struct ev5_collector *collector, struct staged *file)
{
	char *path = ev5_format("%.*s" EV5_PPROF_SUFFIX, (int)(strlen(file->draft.path) - strlen(EV5_SERIES_SUFFIX)), file->draft.path);
	struct staged pprof = { memfd_create("pprof", MFD_CLOEXEC) };
	int err = stage_pprof(file, &pprof) ?: ev5_series_open_as(&pprof.draft, path);

	free(path);
	if (err)
		return -1;
	err = catch_up_patiently(collector, &pprof) ?: ev5_draft_publish_durably(&pprof.draft);
	ev5_draft_close(err ? &pprof.draft : &file->draft);
	*file = err ? *file : pprof;
	return err;
}

static bool went_wrong(struct ev5_collector *collector, int err)
{
	if (err)
		ev5_collector_complain(collector);
	return err;
}

static int publish(struct ev5_collector *collector, struct ev5_draft *draft)
{
	if (ev5_draft_publish_durably(draft)) {
		ev5_draft_keep(draft);
		return -1;
	}
	__atomic_add_fetch(&collector->history->files, 1, __ATOMIC_RELAXED);
	return 0;
}

/* Whatever fails on the way, the samples are published. Without its names, a file still opens. */
static void complete(struct ev5_collector *collector, struct staged *file, bool as_pprof)
{
	bool has_failed = went_wrong(collector, ev5_session_write_names(collector->session));

	/* It must pin no programs while it waits for room. */
	ev5_session_close(collector->session);
	has_failed |= as_pprof && went_wrong(collector, convert(collector, file));
	has_failed |= went_wrong(collector, catch_up_patiently(collector, file));
	has_failed |= went_wrong(collector, publish(collector, &file->draft));
	collector->history->saving_fails = has_failed;
}

/* Returns the path that it has written, or NULL. */
static const char *save(struct ev5_collector *collector, const char *path, struct staged *file)
{
	const struct ev5_series *series = &collector->collecting->series;

	if (path ? ev5_draft_open(&file->draft, path) : ev5_series_open(series, &file->draft)) {
		tell_parent(collector, -1);
		return NULL;
	}
	file->memory = memfd_create("profile", MFD_CLOEXEC);
	if (ev5_session_write_copy(collector->session, file->memory, file->draft.path) || catch_up(file)) {
		ev5_draft_close(&file->draft);
		tell_parent(collector, -1);
		return NULL;
	}
	tell_parent(collector, 0);
	complete(collector, file, !path && series->as_pprof);
	return file->draft.path;
}

int ev5_save_to_file(struct ev5_collector *collector, const char *path)
{
	pid_t pid = begin_handover(collector, EV5_SAVING_PERIOD);
	struct staged file = {};
	const char *written;

	if (pid)
		return pid < 0 ? -1 : 0;
	written = save(collector, path, &file);
	if (!path && ev5_series_keep(&collector->collecting->series, written ? basename(written) : NULL, &collector->history->stock) &&
	    written)
		ev5_collector_complain(collector);
	_exit(EXIT_SUCCESS);
}
