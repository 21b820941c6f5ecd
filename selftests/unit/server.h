/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A made-up profile of elapsed time. Three workers take turns with a mutex: each holds it for 1 ms of work
 * and 9 ms of sleep. The main thread joins the first of them, and two pool threads never get any work.
 */
#ifndef SERVER_H
#define SERVER_H

#include "reports.h"

#define SERVER_MS	300
#define WORKERS		3
#define TURN_MS		10

static struct {
	u64 app, libc;
	u64 worker, parse, sleep, lock, join, pool;
	u64 workers[WORKERS];
} server;

static inline u64 named_thread(u64 tid, const char *name)
{
	make_thread(&maker, 7, tid, "app");
	ev5_thread_at(&maker.profile, maker.thread)->name = ev5_text_id(&maker.profile, name);
	return maker.thread;
}

/* Each gives a row of its own, which a recorder would not. */
static inline void spend(u64 thread, enum ev5prof_state state, u64 waker, u64 node, u64 from_ms, u64 ms)
{
	make_state(&maker, thread, state, waker);
	maker.ns = from_ms * NS_PER_MS;
	make_samples(&maker, node, ms);
}

static inline void begin_wall(const char *path)
{
	u64 handle;

	make_open(&maker, path, "one", 1);
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT, NS_PER_MS);
	set_fact(EV5_FACT_CONFIG_FLAGS, EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_WALL);
	server.app = program("/no/app", "aa");
	server.libc = program("/no/libc.so.6", "bb");
	server.worker = make_node(&maker, 0, server.app, 0x10, "worker");
	handle = make_node(&maker, server.worker, server.app, 0x20, "handle");
	server.parse = make_node(&maker, handle, server.app, 0x30, "parse");
	server.sleep = make_node(&maker, make_node(&maker, handle, server.libc, 0x10, "usleep"), server.libc, 0x20, "nanosleep");
	server.lock = make_node(&maker, make_node(&maker, handle, server.libc, 0x30, "mutex_lock"), server.libc, 0x40, "lock_wait");
	server.join = make_node(&maker, make_node(&maker, 0, server.app, 0x40, "main"), server.libc, 0x50, "join");
	server.pool = make_node(&maker, make_node(&maker, 0, server.app, 0x50, "pool"), server.libc, 0x60, "cond_wait");
	for (u64 i = 0; i < WORKERS; i++)
		server.workers[i] = named_thread(10 + i, ev5_words("worker-%llu", i).text);
}

/* 1800 samples: 30 running in parse, and asleep 270 in nanosleep, 600 in lock_wait, 300 in join and 600 in cond_wait. */
static inline void make_server(const char *path)
{
	begin_wall(path);
	for (u64 turn = 0; turn < SERVER_MS / TURN_MS; turn++) {
		u64 holder = server.workers[turn % WORKERS], ms = turn * TURN_MS;

		spend(holder, EV5PROF_RUNNING, 0, server.parse, ms, 1);
		spend(holder, EV5PROF_ASLEEP, 0, server.sleep, ms + 1, TURN_MS - 1);
		for (u64 place = 1; place < WORKERS; place++)
			spend(server.workers[(turn + place) % WORKERS], EV5PROF_ASLEEP, server.workers[(turn + place - 1) % WORKERS],
			      server.lock, ms, TURN_MS);
	}
	spend(1, EV5PROF_ASLEEP, server.workers[0], server.join, 0, SERVER_MS);
	for (u64 tid = 20; tid < 22; tid++)
		spend(named_thread(tid, "pool"), EV5PROF_ASLEEP, 0, server.pool, 0, SERVER_MS);
	make_close(&maker);
}

#endif
