// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/command.h"

#define EXIT_NOT_RUN	127
#define EXIT_SIGNALLED	128

static __attribute__((noreturn)) void wait_and_exec(int socket, char *const *argv,
						    const sigset_t *mask)
{
	int cause;

	if (recv(socket, &cause, 1, 0) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], argv);
		cause = errno;
		send(socket, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_RUN);
}

int ev5_command_spawn(struct ev5_command *command, char *const *argv, const sigset_t *mask)
{
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return ev5_fail("cannot make a socket: %s", strerror(errno));
	pid = fork();
	if (!pid) {
		close(sockets[0]);
		wait_and_exec(sockets[1], argv, mask);
	}
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return ev5_fail("cannot fork: %s", strerror(errno));
	}
	*command = (struct ev5_command){ argv, pid, sockets[0] };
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

bool ev5_command_reap(struct ev5_command *command)
{
	struct rusage usage;
	int status;

	if (command->pid && wait4(command->pid, &status, WNOHANG, &usage) > 0) {
		command->pid = 0;
		command->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						      EXIT_SIGNALLED + WTERMSIG(status);
		command->cpu_ns = in_ns(usage.ru_utime) + in_ns(usage.ru_stime);
	}
	return !command->pid;
}

void ev5_command_abandon(struct ev5_command *command)
{
	if (!command->pid || command->socket < 0)
		return;
	close(command->socket);
	waitpid(command->pid, NULL, 0);
	command->pid = 0;
}

static void print_word(FILE *out, const char *word)
{
	bool plain = *word;

	for (const char *next = word; *next; next++)
		plain &= isalnum((u8)*next) || strchr("-_./=:,+@%", *next);
	if (plain) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++)
		*word == '\'' ? fputs("'\\''", out) : fputc(*word, out);
	fputc('\'', out);
}

char *ev5_command_line(char *const *argv)
{
	char *line = NULL;
	size_t length;
	FILE *out = open_memstream(&line, &length);

	for (char *const *word = argv; out && *word; word++) {
		fputs(word == argv ? "" : " ", out);
		print_word(out, *word);
	}
	if (out)
		fclose(out);
	return line ?: ev5_copy("");
}
