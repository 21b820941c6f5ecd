/* SPDX-License-Identifier: GPL-2.0-only */
/* What a client may see and hold. Judged by its opener, once; see security.rst. */
#ifndef EV5_RIGHTS_H
#define EV5_RIGHTS_H

#include <linux/cred.h>

#include "hal/hal.h"
#include "sink/ranges.h"

#define EV5_MAX_USER_CLIENTS	16
#define EV5_MAX_USER_BYTES	(256ULL << 20)

struct ev5_user;

/**
 * struct ev5_rights - a client's rights
 * @user: what all clients of its user have; NULL if it is privileged
 * @opener: its credentials, if it is not
 * @charged: its part of the user's buffers
 * @budget: charges those
 */
struct ev5_rights {
	struct ev5_user *user;
	const struct cred *opener;
	u64 charged;
	struct ev5_budget budget;
};

int ev5_rights_init(struct ev5_rights *rights);
void ev5_rights_destroy(struct ev5_rights *rights);
/* Safe in NMI. For an unprivileged client. */
bool ev5_rights_cover_sample(const struct ev5_rights *rights, const struct ev5_hit *hit);
/* These two are for any client, in an RCU read side. The second takes a task that is current or cannot run. */
bool ev5_rights_cover_owner(const struct ev5_rights *rights, struct task_struct *task);
bool ev5_rights_cover_task(const struct ev5_rights *rights, struct task_struct *task);
/* Gives a referenced task that the client may sample now, or an error. */
struct task_struct *ev5_rights_find_task(const struct ev5_rights *rights, pid_t id);
bool ev5_rights_cover_event(const struct ev5_rights *rights, const struct ev5prof_event *event);
int ev5_rights_limit_config(const struct ev5_rights *rights, struct ev5prof_config *config);

static inline bool ev5_is_privileged(const struct ev5_rights *rights)
{
	return !rights->user;
}

static inline int ev5_rights_charge(struct ev5_rights *rights, s64 bytes)
{
	return rights->budget.charge(&rights->budget, bytes);
}

#endif
