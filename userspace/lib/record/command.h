/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command that is profiled. It is born first, and waits until all is ready. */
#ifndef EV5_COMMAND_H
#define EV5_COMMAND_H

#include <signal.h>

#include "util/util.h"

struct ev5_command {
	char *const *argv;
	/* Zero if there is none, or once it has ended. */
	pid_t pid;
	int socket;
	/* These two once it has ended. The status is as a shell gives it. */
	int status;
	u64 cpu_ns;
};

/* @mask is the signal mask that it is to have. */
int ev5_command_spawn(struct ev5_command *command, char *const *argv, const sigset_t *mask);
/* Lets it go, and fails if it cannot be run. */
int ev5_command_release(struct ev5_command *command);
/* Whether it has ended. */
bool ev5_command_reap(struct ev5_command *command);
/* Ends one that was never released. */
void ev5_command_abandon(struct ev5_command *command);
/* As a shell would take it; to be freed. */
char *ev5_command_line(char *const *argv);

#endif
