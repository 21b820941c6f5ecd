/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes profile files with the library's writer, for tests that need no module. */
#ifndef MAKER_H
#define MAKER_H

#include "profile/file.h"

#define MAKER_DATE	1700000000
#define MAKER_CYCLE_PS	1000

struct maker {
	struct ev5_profile profile;
	struct ev5_writer *writer;
	/* The next samples' source, CPU, thread, weight and time. */
	struct ev5_run run;
	u64 thread;
	u64 events;
	u64 ns;
};

static inline u64 make_source(struct maker *maker, const char *name, u64 flags, u64 interval)
{
	ev5_writer_take(maker->writer, &maker->run);
	maker->events = interval;
	maker->run.source = ev5_profile_add(&maker->profile, EV5_SOURCES, &(struct ev5_source){
		ev5_text_id(&maker->profile, name), ev5_text_id(&maker->profile, "ev5:cycles"),
		EV5PROF_RAW0, flags, .event_count = interval, .ticks = 1, .interval = interval
	});
	return maker->run.source;
}

static inline u64 make_thread(struct maker *maker, u64 pid, u64 tid, const char *name)
{
	u64 text = ev5_text_id(&maker->profile, name);

	maker->thread = ev5_profile_add(&maker->profile, EV5_THREADS,
					&(struct ev5_thread){ pid, tid, text, text });
	return maker->thread;
}

/* Another row of the thread at @row, for the next samples of a profile of elapsed time. */
static inline u64 make_state(struct maker *maker, u64 row, enum ev5prof_state state, u64 waker)
{
	struct ev5_thread thread = *ev5_thread_at(&maker->profile, row);

	thread.state = state;
	thread.waker = waker;
	maker->thread = ev5_profile_add(&maker->profile, EV5_THREADS, &thread);
	return maker->thread;
}

/* A recording with stacks, which began @start_ns after its host had booted at MAKER_DATE. */
static inline void make_open(struct maker *maker, const char *path, const char *host, u64 start_ns)
{
	struct ev5_profile *profile = &maker->profile;

	*maker = (struct maker){};
	ev5_profile_init(profile);
	maker->writer = ev5_writer_open(path, profile);
	if (!maker->writer)
		abort();
	ev5_profile_set_text(profile, EV5_FACT_HOST, host);
	ev5_profile_set_number(profile, EV5_FACT_DATE, MAKER_DATE + start_ns / NS_PER_S);
	ev5_profile_set_number(profile, EV5_FACT_CLOCK_START, start_ns);
	ev5_profile_set_number(profile, EV5_FACT_BACKEND, EV5PROF_BACKEND_EMU);
	ev5_profile_set_number(profile, EV5_FACT_CYCLE_PS, MAKER_CYCLE_PS);
	ev5_profile_set_number(profile, EV5_FACT_CONFIG_FLAGS, EV5PROF_CONFIG_USER_FRAMES);
	make_thread(maker, 7, 7, "app");
}

static inline u64 make_object(struct maker *maker, enum ev5_object_kind kind, const char *path,
			      const char *build_id)
{
	return ev5_profile_add(&maker->profile, EV5_OBJECTS, &(struct ev5_object){
		kind, ev5_text_id(&maker->profile, path), ev5_text_id(&maker->profile, build_id)
	});
}

/* A frame at the start of a function of 16 bytes; with no @name, in none. */
static inline u64 make_node(struct maker *maker, u64 caller, u64 object, u64 address,
			    const char *name)
{
	struct ev5_profile *profile = &maker->profile;
	bool in_kernel = ev5_object_at(profile, object)->kind == EV5_OBJECT_KERNEL;
	u64 location = ev5_profile_add(profile, EV5_LOCATIONS, &(struct ev5_location){
		object, address, .mode = in_kernel ? EV5PROF_MODE_KERNEL : EV5PROF_MODE_USER
	});

	if (name)
		ev5_profile_add(profile, EV5_NAMES, &(struct ev5_name){
			location, ev5_profile_add(profile, EV5_SYMBOLS, &(struct ev5_symbol){
				ev5_text_id(profile, name), object, address, 16
			})
		});
	return ev5_profile_add(profile, EV5_NODES, &(struct ev5_node){ caller, location });
}

/* They are a millisecond apart. */
static inline void make_samples(struct maker *maker, u64 node, u64 count)
{
	for (; count--; maker->ns += NS_PER_MS)
		ev5_run_add(maker->writer, &maker->run, node, maker->thread, maker->events, maker->ns);
}

static inline void make_close(struct maker *maker)
{
	ev5_writer_take(maker->writer, &maker->run);
	ev5_profile_set_number(&maker->profile, EV5_FACT_DURATION, maker->ns);
	ev5_profile_set_number(&maker->profile, EV5_FACT_COMPLETE, true);
	if (ev5_writer_publish(maker->writer) || ev5_writer_close(maker->writer))
		abort();
	free(maker->run.samples);
	ev5_profile_free(&maker->profile);
}

#endif
