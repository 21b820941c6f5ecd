/* SPDX-License-Identifier: GPL-2.0-only */
/* The signals that a recorder gets. Its command is to see what it would see without the recorder. */
#ifndef EV5_SIGNALS_H
#define EV5_SIGNALS_H

#include "recording/command.h"

struct ev5_signals {
	/* Readable when there is a signal to serve. */
	int fd;
	/* Whether SIGINT, SIGTERM or SIGHUP has come. */
	bool asked_to_end;
	/* Whether SIGTSTP has come, and no SIGCONT since. */
	bool asked_to_suspend;
	/* What the program was started with, and so what its command is to get. */
	struct ev5_inheritance inheritance;
	/* The process that tells signals to our group from those to us alone, and the socket to it. */
	pid_t witness;
	int to_witness;
	/* Whether the command, in our place, would have had the terminal to itself. */
	bool may_lend_terminal;
};

/* Blocks the signals for good. Whether it fails or not, @signals must be closed. */
int ev5_signals_take(struct ev5_signals *signals, bool for_command);
/* Takes those that have come, passes them on, and reaps the command. */
void ev5_signals_serve(struct ev5_signals *signals, struct ev5_command *command);
/* Gives the terminal to a command that has made a process group of its own. Call it often. */
void ev5_signals_lend_terminal(const struct ev5_signals *signals, const struct ev5_command *command);
/* Serves signals until the command has ended, which it returns, or until the time @until. */
bool ev5_signals_await(struct ev5_signals *signals, struct ev5_command *command, u64 until);
void ev5_signals_close(struct ev5_signals *signals);
/* Lets a signal that was taken have its usual effect on us. */
void ev5_raise(int number);

#endif
