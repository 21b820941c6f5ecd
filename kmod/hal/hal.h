/* SPDX-License-Identifier: GPL-2.0-only */
/* The HAL as its clients see it. All of these calls may sleep. */
#ifndef EV5_HAL_H
#define EV5_HAL_H

#include <linux/sched.h>
#include <linux/uidgid.h>

#include "hal/backend.h"

/* A client is known by its slot, so a set of clients is one word. */
#define EV5_MAX_CLIENTS	64

struct ev5_caller {
	unsigned int slot;
	bool privileged;
	kuid_t uid;
};

/**
 * struct ev5_client_ops - what the HAL asks of its clients, with its mutex held
 * @prepare: gives a client somewhere to put samples, before its first hold
 * @tell_source: tells a set of clients that a source has started, stopped or changed
 * @tell_cpu: tells them that a source's state on one CPU has changed
 * @wanting: those that would take a sample of a task. It is called with interrupts off instead.
 */
struct ev5_client_ops {
	int (*prepare)(unsigned int client);
	void (*tell_source)(u64 clients, struct ev5prof_source_record *record);
	void (*tell_cpu)(u64 clients, u32 source, unsigned int cpu, enum ev5prof_cpu_state state);
	u64 (*wanting)(struct task_struct *task);
};

/* Fixed when the module loads. */
struct ev5_machine {
	const struct ev5_backend *backend;
	const struct ev5_client_ops *clients;
	u32 cycle_ps;
	bool fold;
	bool manual_feed;
	/* The user has asked for the emulator, and so for its synthetic events. */
	bool makes_up_events;
};

extern struct ev5_machine ev5_machine;

static inline u32 ev5_machine_flags(void)
{
	return (ev5_machine.fold ? EV5PROF_INFO_FOLD : 0) |
	       (ev5_machine.manual_feed ? EV5PROF_INFO_MANUAL_FEED : 0);
}

int ev5_hal_init(void);
void ev5_hal_exit(void);

int ev5_hal_query(const struct ev5_caller *caller, struct ev5prof_query *query,
		  struct cpumask *uncovered);
int ev5_hal_set(struct ev5prof_set *set);
int ev5_hal_start(const struct ev5_caller *caller, struct ev5prof_start *start,
		  const struct cpumask *cpus);
int ev5_hal_stop(const struct ev5_caller *caller, const struct ev5prof_stop *stop);
int ev5_hal_pause(unsigned int client, bool paused);
enum ev5prof_cpu_state ev5_hal_cpu_state(u32 source, unsigned int cpu);
void ev5_hal_listen(unsigned int client);
/* From now on, the client needs its counters only while its target runs. */
void ev5_hal_follow(unsigned int client);
void ev5_hal_forget(unsigned int client);

/* Keeps all sources stopped until the unlock; -EBUSY if one runs. */
int ev5_hal_lock_idle(void);
void ev5_hal_unlock(void);

#endif
