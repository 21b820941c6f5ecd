// SPDX-License-Identifier: GPL-2.0-only
/*
 * The command stays in our process group, so a signal to that group reaches it unaided, and
 * one to us alone must be passed on. Nothing in a signal says which it was. So a witness
 * waits in the group: a signal that it got too was sent to all.
 */
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/draft.h"
#include "recording/signals.h"

/* timeout(1) and systemd signal their child first, and the others a moment later. */
#define WITNESS_WAITS_NS	(50 * NS_PER_MS)
#define WITNESS_ANSWERS_MS	2000
#define AWAIT_ROUND_MS		100

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP };
/* These are the command's business alone. */
static const int passing_signals[] = { SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH, SIGTSTP, SIGCONT };

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static sigset_t set_of(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

static void set_blocked(int number, bool blocked)
{
	sigset_t set = set_of(number);

	sigprocmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

static bool is_pending(int number)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, number);
}

static bool take_one(int number, long within_ns)
{
	sigset_t set = set_of(number);

	return sigtimedwait(&set, NULL, &(struct timespec){ 0, within_ns }) == number;
}

static __attribute__((noreturn)) void bear_witness(int socket)
{
	u8 number;

	/* Under our name, it would get what 'pkill ev5prof' sends, which the command does not. */
	prctl(PR_SET_NAME, "signal-witness");
	memset(program_invocation_name, '-', strlen(program_invocation_name));
	while (recv(socket, &number, 1, 0) == 1)
		send(socket, &(bool){ take_one(number, WITNESS_WAITS_NS) }, 1, MSG_NOSIGNAL);
	_exit(EXIT_SUCCESS);
}

static int start_witness(struct ev5_signals *signals)
{
	signals->witness = ev5_fork_with_socket(&signals->to_witness);
	if (!signals->witness)
		bear_witness(signals->to_witness);
	return signals->witness < 0 ? -1 : 0;
}

static bool came_to_group(const struct ev5_signals *signals, int number)
{
	bool answer;

	/* An answer may be left from a question that timed out. */
	while (recv(signals->to_witness, &answer, 1, MSG_DONTWAIT) == 1)
		;
	if (send(signals->to_witness, &(u8){ number }, 1, MSG_NOSIGNAL) != 1 ||
	    poll(&(struct pollfd){ signals->to_witness, POLLIN }, 1, WITNESS_ANSWERS_MS) != 1 ||
	    recv(signals->to_witness, &answer, 1, 0) != 1 || !answer)
		return false;
	/* If we were signalled first and then the group, our second copy is the same event. */
	take_one(number, 0);
	return true;
}

/* A pager at the other end of a pipe is in our group, and needs the terminal too. */
static bool is_whole_job(void)
{
	struct stat output;

	return getpgrp() == getpid() && tcgetpgrp(STDIN_FILENO) > 0 &&
	       !fstat(STDOUT_FILENO, &output) && !S_ISFIFO(output.st_mode);
}

int ev5_signals_take(struct ev5_signals *signals, bool for_command)
{
	sigset_t mask = set_of(SIGCHLD);

	*signals = (struct ev5_signals){ .may_lend_terminal = for_command && is_whole_job() };
	signals->inheritance.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	/* nohup is obeyed. A script's background jobs ignore SIGINT, and yet are ended by it. */
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		if (ending_signals[i] != SIGHUP || !is_ignored(SIGHUP))
			sigaddset(&mask, ending_signals[i]);
	for (size_t i = 0; for_command && i < COUNT_OF(passing_signals); i++)
		sigaddset(&mask, passing_signals[i]);
	signals->fd = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return ev5_fail("cannot take signals: %s", strerror(errno));
	/* These two are to come as errors of write(). */
	sigaddset(&mask, SIGPIPE);
	sigaddset(&mask, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &mask, &signals->inheritance.mask);
	return for_command ? start_witness(signals) : 0;
}

static bool ends_recording(int number)
{
	for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
		if (number == ending_signals[i])
			return true;
	return false;
}

static void pass_on(const struct ev5_signals *signals, pid_t command, int number)
{
	bool to_group = came_to_group(signals, number);
	pid_t group = getpgid(command);

	/* SIGCONT cancels it, and has wiped it from the witness too. */
	if (number == SIGTSTP && is_pending(SIGCONT))
		return;
	/* The command has inherited that SIGINT is ignored, so 'kill -INT $!' could not end it. */
	if (!to_group)
		kill(command, number == SIGINT && is_ignored(SIGINT) ? SIGTERM : number);
	else if (group != getpgrp())
		kill(group == command ? -command : command, number);
}

void ev5_raise(int number)
{
	raise(number);
	set_blocked(number, false);
	set_blocked(number, true);
}

void ev5_signals_lend_terminal(const struct ev5_signals *signals, const struct ev5_command *command)
{
	pid_t pid = command->pid;

	if (!signals->may_lend_terminal || !pid || getpgid(pid) != pid ||
	    tcgetpgrp(STDIN_FILENO) != getpgrp() || tcsetpgrp(STDIN_FILENO, pid))
		return;
	/* We are in the background now, where a message could stop us. */
	set_blocked(SIGTTOU, true);
	/* Its group may have been stopped already, for using the terminal. */
	kill(-pid, SIGCONT);
}

/* Returns whether @group had it. */
static bool take_terminal_back(const struct ev5_signals *signals, pid_t group)
{
	if (!signals->may_lend_terminal || tcgetpgrp(STDIN_FILENO) != group)
		return false;
	set_blocked(SIGTTOU, true);
	tcsetpgrp(STDIN_FILENO, getpgrp());
	set_blocked(SIGTTOU, false);
	return true;
}

/* The shell watches us, so Ctrl-Z must stop us if, and only if, it has stopped the command. */
static void follow_command(struct ev5_signals *signals, struct ev5_command *command, pid_t pid)
{
	bool had_terminal = (!command->pid || command->stopped) && take_terminal_back(signals, pid);

	if (command->stopped && (had_terminal || signals->asked_to_suspend) && !is_pending(SIGCONT)) {
		command->stopped = false;
		ev5_raise(SIGTSTP);
	}
}

void ev5_signals_serve(struct ev5_signals *signals, struct ev5_command *command)
{
	struct signalfd_siginfo info;
	pid_t pid = command->pid;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;

		if (ends_recording(number)) {
			signals->asked_to_end = true;
			ev5_draft_end_patience();
		}
		if (number == SIGTSTP || number == SIGCONT)
			signals->asked_to_suspend = number == SIGTSTP;
		if (command->pid && number == SIGCHLD)
			ev5_command_reap(command);
		else if (command->pid)
			pass_on(signals, pid, number);
	}
	if (pid)
		follow_command(signals, command, pid);
}

bool ev5_signals_await(struct ev5_signals *signals, struct ev5_command *command, u64 until)
{
	while (command->pid && ev5_now() < until) {
		poll(&(struct pollfd){ signals->fd, POLLIN }, 1, AWAIT_ROUND_MS);
		ev5_signals_serve(signals, command);
		ev5_signals_lend_terminal(signals, command);
	}
	return !command->pid;
}

void ev5_signals_close(struct ev5_signals *signals)
{
	if (signals->fd >= 0)
		close(signals->fd);
	if (signals->witness <= 0)
		return;
	close(signals->to_witness);
	/* If it has been reaped, its id may be another's by now. */
	if (!waitpid(signals->witness, NULL, WNOHANG) && !kill(signals->witness, SIGKILL))
		waitpid(signals->witness, NULL, 0);
}
