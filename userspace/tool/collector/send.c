// SPDX-License-Identifier: GPL-2.0-only
/* Runs the user's command on each file of the series, in order, until it has succeeded. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "collector/state.h"

#define FIRST_RETRY_NS	NS_PER_S
#define LAST_RETRY_NS	(64 * NS_PER_S)

/* The name is an argument, so no shell ever reads it as code. The lock keeps the budget from removing the file. */
static void become_command(const struct ev5_series *series, const char *name)
{
	char *script = ev5_format(strchr(series->command, '$') ? "%s" : "%s \"$1\"", series->command);
	char *path = ev5_format("%s/%s", series->folder, name);
	sigset_t none;

	flock(open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK), LOCK_SH);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Outside the terminal's group, a read of it would stop the command. */
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execl("/bin/sh", "sh", "-c", script, "sh", path, NULL);
	free(script);
	free(path);
}

static int send_oldest(struct ev5_collector *collector)
{
	const struct ev5_series *series = &collector->collecting->series;
	char name[NAME_MAX + 1];

	if (ev5_series_next(series, collector->sending.done, name, &collector->history->stock))
		return -1;
	if (!*name || collector->sending.is_over)
		return 0;
	memcpy(collector->history->sending, name, sizeof(name));
	become_command(series, name);
	return ev5_fail("cannot run --exec's command: %s", strerror(errno));
}

static void retry_later(struct ev5_sending *sending)
{
	sending->due_ns = ev5_now() + ev5_min(FIRST_RETRY_NS << ev5_min(sending->failures_in_a_row++, 16), LAST_RETRY_NS);
}

void ev5_send_next(struct ev5_collector *collector)
{
	const struct ev5_series *series = &collector->collecting->series;
	pid_t pid;

	if (!series->command || ev5_now() < collector->sending.due_ns || ev5_collector_is_at(collector, EV5_SENDING))
		return;
	*collector->history->sending = '\0';
	collector->sending.due_ns = UINT64_MAX;
	pid = ev5_collector_fork(collector, EV5_SENDING, series->command_ns);
	if (pid > 0)
		return;
	if (!pid && !send_oldest(collector))
		_exit(EXIT_SUCCESS);
	ev5_collector_complain(collector);
	if (!pid)
		_exit(EXIT_FAILURE);
	retry_later(&collector->sending);
}

static void complain_of_command(struct ev5_collector *collector, int status, bool was_late, const char *name)
{
	struct ev5_words how = was_late ? ev5_words("was late, and was killed") :
			       WIFSIGNALED(status) ? ev5_words("was ended by signal %d", WTERMSIG(status)) :
						     ev5_words("gave status %d", WEXITSTATUS(status));

	ev5_set_error(false, "--exec's command %s on %s/%s; %s", how.text, collector->collecting->series.folder, name,
		      *collector->sending.done ? "that file is given up" : "it will be tried again");
	ev5_collector_complain(collector);
}

void ev5_send_ended(struct ev5_collector *collector, int status, bool was_late)
{
	bool is_rejected = WIFEXITED(status) && WEXITSTATUS(status) == EX_DATAERR;
	struct ev5_sending *sending = &collector->sending;
	const char *name = collector->history->sending;

	/* Only a child that has got past the list has entered the last file. */
	if (*name || !status)
		snprintf(sending->done, sizeof(sending->done), "%s", !status || is_rejected ? name : "");
	if (*name && status)
		complain_of_command(collector, status, was_late, name);
	if (status && !is_rejected)
		return retry_later(sending);
	sending->failures_in_a_row = 0;
	sending->sent += *name && !status;
	sending->rejected += is_rejected;
	sending->due_ns = *name ? 0 : sending->due_ns;
}
