/* SPDX-License-Identifier: GPL-2.0-only */
/* What a collector and its callers say to each other: one request and one reply a connection. */
#ifndef EV5_PROTOCOL_H
#define EV5_PROTOCOL_H

#include <sys/socket.h>
#include <sys/un.h>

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

union ev5_descriptor_message {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

/* The user's own socket; to be freed. */
char *ev5_control_default_path(void);
int ev5_control_address(struct sockaddr_un *address, const char *path);
uid_t ev5_control_peer(int connection);
/* A connection to the collector, or -1. @path may be NULL, for the user's own. */
int ev5_control_connect(const char *path);
/* @file may be -1. */
int ev5_control_ask(int connection, const struct ev5_request *request, int file, struct ev5_reply *reply);

#endif
