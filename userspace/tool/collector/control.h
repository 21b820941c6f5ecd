/* SPDX-License-Identifier: GPL-2.0-only */
/* The socket by which a collector is commanded: one request and one reply a connection. */
#ifndef EV5_CONTROL_H
#define EV5_CONTROL_H

#include "base/util.h"

#define EV5_CONTROL_VERSION	1
#define EV5_REPLY_BYTES		16384

enum ev5_order_kind {
	EV5_DO_STATUS,
	EV5_DO_PAUSE,
	EV5_DO_RESUME,
	EV5_DO_RESET,
	EV5_DO_SAVE,
	EV5_DO_SAVE_AND_RESET,
	EV5_DO_STOP,
	EV5_DO_STOP_AND_DISCARD,
};

/* A save brings its file as a descriptor, so it is opened with the caller's rights. */
struct ev5_request {
	u32 version;
	u32 kind;
	char file_name[256];
};

enum ev5_verdict { EV5_DONE, EV5_FAILED, EV5_DONE_IN_PART };

/* @text is JSON if it is done, and else an error. */
struct ev5_reply {
	u32 verdict;
	char text[EV5_REPLY_BYTES];
};

struct ev5_control {
	char *path;
	int lock;
	int socket;
};

/* @path may be NULL, for the user's own. It fails if a collector listens there. */
int ev5_control_listen(struct ev5_control *control, const char *path);
/* With @remove, no one finds it any more; a child that only drops its copy does without. */
void ev5_control_close(struct ev5_control *control, bool remove);
/* A connection whose request is sound and permitted, or -1. @file is -1 if none came. */
int ev5_control_accept(struct ev5_control *control, struct ev5_request *request, int *file);
/* Sends @json, or with NULL the current error. */
void ev5_control_reply(int connection, const char *json);
void ev5_control_reply_partly(int connection);

/* A connection to the collector, or -1. */
int ev5_control_connect(const char *path);
int ev5_control_ask(int connection, const struct ev5_request *request, int file,
		    struct ev5_reply *reply);

#endif
