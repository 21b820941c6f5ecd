/* SPDX-License-Identifier: GPL-2.0-only */
/* The collector's end of its socket. Nothing here waits. */
#ifndef EV5_CONTROL_H
#define EV5_CONTROL_H

#include "collector/protocol.h"

#define EV5_MAX_CALLERS	6

struct ev5_caller {
	int connection;
	/* What came with the request, or -1. */
	int file;
	/* When it is dropped for saying nothing; zero once its request has come. */
	u64 deadline_ns;
	u64 asked_ns;
	struct ev5_request request;
};

struct ev5_control {
	char *path;
	bool makes_folder;
	int socket;
	u64 inode;
	/* A socket with no file, which nobody can remove, and which keeps a second collector out. */
	int guard;
	/* Is given up to take a call when there are no other descriptors. */
	int spare;
	/* Readable when there is a call or a request, or something on another descriptor that was added. */
	int epoll;
	/* Oldest first. */
	struct ev5_caller callers[EV5_MAX_CALLERS];
	size_t count;
};

/* @path may be NULL, for the user's own. It fails if a collector listens there. */
int ev5_control_listen(struct ev5_control *control, const char *path);
/* With @remove, no one finds it any more; a child that only drops its copy does without. */
void ev5_control_close(struct ev5_control *control, bool remove);
/* Makes the socket anew if it has been removed. */
int ev5_control_repair(struct ev5_control *control);
/* Takes calls and their requests, and drops the silent. */
void ev5_control_hear(struct ev5_control *control);
/* Hands over the first caller that still waits and has a request; with @status_only, one for the status. */
bool ev5_control_next(struct ev5_control *control, bool status_only, struct ev5_caller *caller);
void ev5_caller_close(struct ev5_caller *caller);
/* Sends @json, or with NULL the current error. */
void ev5_control_reply(int connection, const char *json);
void ev5_control_reply_partly(int connection);

#endif
