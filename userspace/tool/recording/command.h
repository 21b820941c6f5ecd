/* SPDX-License-Identifier: GPL-2.0-only */
/* The command that is profiled. It is born first, and waits until all is ready. */
#ifndef EV5_COMMAND_H
#define EV5_COMMAND_H

#include <signal.h>

#include "base/quantity.h"

/* What a command gets back of all that the recorder changes for itself. */
struct ev5_inheritance {
	sigset_t mask;
	bool ignores_children;
};

struct ev5_command {
	char *const *argv;
	/* Zero if there is none, or once it has ended. */
	pid_t pid;
	int socket;
	bool stopped;
	/* Once it has ended: its status as a shell gives it, and the signal that killed it or zero. */
	int status;
	int killed_by;
	/* Of the command and of its descendants that have ended. @user_ns is a part of @cpu_ns. */
	u64 cpu_ns;
	u64 user_ns;
	u64 minor_faults;
	u64 major_faults;
	u64 switches;
	/* The ids of our children that are not its descendants, with spaces around each. */
	char *strangers;
};

/* The descendants that have outlived their parents and the command. */
struct ev5_orphans {
	size_t count;
	/* The id and the name of one of them. */
	pid_t first;
	char name[32];
};

/* As fork(), and each of the two gets its end of a socket. */
pid_t ev5_fork_with_socket(int *socket);
/* Its standard output goes where our descriptor @output does. Its orphans become our children. */
int ev5_command_spawn(struct ev5_command *command, char *const *argv,
		      const struct ev5_inheritance *inheritance, int output);
/* Lets it go, and fails if it cannot be run. */
int ev5_command_release(struct ev5_command *command);
/* Reaps it and its orphans, without waiting. */
void ev5_command_reap(struct ev5_command *command);
/* For a command that has ended. Those that are about to end as well get a moment for it. */
struct ev5_orphans ev5_command_orphans(struct ev5_command *command);
/* Ends one that was never released. */
void ev5_command_abandon(struct ev5_command *command);
void ev5_command_free(struct ev5_command *command);
#endif
