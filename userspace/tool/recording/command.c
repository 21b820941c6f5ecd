// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recording/command.h"

#define EXIT_NOT_RUN		127
#define EXIT_SIGNALLED		128
#define ORPHANS_GRACE_NS	(100 * NS_PER_MS)
#define ORPHANS_POLL_MS		10

pid_t ev5_fork_with_socket(int *socket)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return ev5_fail("cannot make a socket: %s", strerror(errno));
	pid = fork();
	*socket = ends[!pid];
	close(ends[!!pid]);
	if (pid >= 0)
		return pid;
	close(*socket);
	return ev5_fail("cannot fork: %s", strerror(errno));
}

static __attribute__((noreturn)) void wait_and_exec(int socket, char *const *argv,
						    const struct ev5_inheritance *inheritance)
{
	int cause;

	if (recv(socket, &cause, 1, 0) == 1) {
		signal(SIGCHLD, inheritance->ignores_children ? SIG_IGN : SIG_DFL);
		sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
		execvp(argv[0], argv);
		cause = errno;
		send(socket, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_RUN);
}

/* Our children's ids, with spaces around each; to be freed. */
static char *read_children(void)
{
	char *ids = ev5_read_whole("/proc/thread-self/children"), *list = ev5_format(" %s", ids);

	free(ids);
	return list;
}

static bool is_stranger(const struct ev5_command *command, pid_t pid)
{
	return strstr(command->strangers, ev5_words(" %d ", pid).text);
}

int ev5_command_spawn(struct ev5_command *command, char *const *argv,
		      const struct ev5_inheritance *inheritance, int output)
{
	pid_t pid;

	/* A shell may have left us children, as for 2> >(tee log). */
	*command = (struct ev5_command){ argv, .strangers = read_children() };
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = ev5_fork_with_socket(&command->socket);
	if (pid < 0)
		return -1;
	if (!pid) {
		dup2(output, STDOUT_FILENO);
		wait_and_exec(command->socket, argv, inheritance);
	}
	command->pid = pid;
	return 0;
}

/* A successful exec closes the socket without a word. */
int ev5_command_release(struct ev5_command *command)
{
	int cause = 0;

	send(command->socket, "", 1, MSG_NOSIGNAL);
	if (recv(command->socket, &cause, sizeof(cause), MSG_WAITALL) == sizeof(cause))
		return ev5_fail("cannot run '%s': %s; check its name, its mode and PATH",
				command->argv[0], strerror(cause));
	close(command->socket);
	command->socket = -1;
	return 0;
}

static u64 in_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

static void add_usage(struct ev5_command *command, const struct rusage *usage)
{
	command->cpu_ns += in_ns(usage->ru_utime) + in_ns(usage->ru_stime);
	command->user_ns += in_ns(usage->ru_utime);
	command->minor_faults += usage->ru_minflt;
	command->major_faults += usage->ru_majflt;
	command->switches += usage->ru_nvcsw + usage->ru_nivcsw;
}

static void take_status(struct ev5_command *command, int status)
{
	command->stopped = WIFSTOPPED(status);
	if (command->stopped || WIFCONTINUED(status))
		return;
	command->pid = 0;
	command->killed_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	command->status = command->killed_by ? EXIT_SIGNALLED + command->killed_by : WEXITSTATUS(status);
}

void ev5_command_reap(struct ev5_command *command)
{
	struct rusage usage;
	int status;

	for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0;) {
		if ((WIFEXITED(status) || WIFSIGNALED(status)) && !is_stranger(command, pid))
			add_usage(command, &usage);
		if (pid == command->pid)
			take_status(command, status);
	}
}

static struct ev5_orphans find_orphans(struct ev5_command *command)
{
	struct ev5_orphans orphans = {};
	char *children, *next;

	ev5_command_reap(command);
	children = read_children();
	next = children;
	for (pid_t pid; (pid = (pid_t)strtol(next, &next, 10));)
		if (!is_stranger(command, pid) && !orphans.count++)
			orphans.first = pid;
	free(children);
	if (orphans.count)
		ev5_read_file(orphans.name, sizeof(orphans.name), "/proc/%d/comm", orphans.first);
	return orphans;
}

struct ev5_orphans ev5_command_orphans(struct ev5_command *command)
{
	u64 until = ev5_now() + ORPHANS_GRACE_NS;
	struct ev5_orphans orphans;

	while ((orphans = find_orphans(command)).count && ev5_now() < until)
		poll(NULL, 0, ORPHANS_POLL_MS);
	return orphans;
}

void ev5_command_abandon(struct ev5_command *command)
{
	if (!command->pid || command->socket < 0)
		return;
	close(command->socket);
	waitpid(command->pid, NULL, 0);
	command->pid = 0;
}

void ev5_command_free(struct ev5_command *command)
{
	free(command->strangers);
}
