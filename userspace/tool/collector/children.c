// SPDX-License-Identifier: GPL-2.0-only
/* The processes that do whatever may block. */
#include <sys/wait.h>
#include <unistd.h>

#include "collector/state.h"

void ev5_collector_complain(struct ev5_collector *collector)
{
	struct ev5_history *history = collector->history;

	snprintf(history->last_error, sizeof(history->last_error), "%s", ev5_error());
	__atomic_add_fetch(&history->failures, 1, __ATOMIC_RELAXED);
	collector->collecting->say(ev5_error());
}

pid_t ev5_collector_fork(struct ev5_collector *collector, enum ev5_job job, u64 within_ns)
{
	/* Callers leave room for the series. */
	size_t limit = EV5_MAX_CHILDREN - (job == EV5_SAVING_FOR_CALLER ? 2 : 0);
	pid_t pid;

	if (collector->child_count >= limit)
		return ev5_fail("%zu earlier saves have not ended; the counts are kept", collector->child_count);
	pid = fork();
	if (pid < 0)
		return ev5_fail("cannot fork: %s; the counts are kept", strerror(errno));
	/* A command goes with all that it starts. Both sides do it, as either may come first. */
	if (job == EV5_SENDING)
		setpgid(pid, pid);
	if (pid) {
		collector->children[collector->child_count++] = (struct ev5_child){ pid, job, ev5_now() + within_ns };
		return pid;
	}
	ev5_control_close(&collector->control, false);
	ev5_session_disown(collector->session);
	return 0;
}

static void send_signal(const struct ev5_child *child, int signal)
{
	kill(child->job == EV5_SENDING ? -child->pid : child->pid, signal);
}

static void take_end(struct ev5_collector *collector, const struct ev5_child *child, int status)
{
	bool was_late = child->deadline_ns == UINT64_MAX;

	if (child->job == EV5_SENDING)
		return ev5_send_ended(collector, status, was_late);
	if (child->job == EV5_SAVING_PERIOD && !collector->sending.failures_in_a_row)
		collector->sending.due_ns = 0;
	/* One that has not got its samples written has been told of, and they are still here. */
	if (!WIFSIGNALED(status) || (child->pid == collector->handover.pid && collector->handover.has_failed))
		return;
	ev5_set_error(false, "the process that saves was %s; what it had written is in a file with '" EV5_DRAFT_MARK "' in its name",
		      was_late ? "late, and was killed" : ev5_words("ended by signal %d", WTERMSIG(status)).text);
	collector->history->saving_fails |= child->job == EV5_SAVING_PERIOD;
	ev5_collector_complain(collector);
}

void ev5_collector_tend(struct ev5_collector *collector)
{
	for (size_t i = collector->child_count; i--;) {
		struct ev5_child *child = &collector->children[i], ended = *child;
		int status = 0;

		if (waitpid(child->pid, &status, WNOHANG)) {
			*child = collector->children[--collector->child_count];
			take_end(collector, &ended, status);
		} else if (ev5_now() >= child->deadline_ns) {
			send_signal(child, SIGKILL);
			child->deadline_ns = UINT64_MAX;
		}
	}
}

bool ev5_collector_is_at(const struct ev5_collector *collector, enum ev5_job job)
{
	/* A command's status counts even after a kill, and two at once would lose the order. */
	for (size_t i = 0; i < collector->child_count; i++)
		if (collector->children[i].job == job && (collector->children[i].deadline_ns != UINT64_MAX || job == EV5_SENDING))
			return true;
	return false;
}

void ev5_collector_hurry(struct ev5_collector *collector, enum ev5_job job, u64 until, int signal)
{
	for (struct ev5_child *child = collector->children; child < collector->children + collector->child_count; child++) {
		if (child->job != job || child->deadline_ns == UINT64_MAX)
			continue;
		child->deadline_ns = ev5_min(child->deadline_ns, until);
		send_signal(child, signal);
	}
}
