/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ioctls of /dev/ev5prof, with errors in words. Only ev5_device_open() allocates. */
#ifndef EV5_DEVICE_H
#define EV5_DEVICE_H

#include "sources/event.h"
#include "sources/names.h"

struct ev5_device {
	int fd;
	struct ev5prof_info info;
};

int ev5_device_open(struct ev5_device *device);
/* For a caller that has opened @device->fd itself. Closes that if the module has another ABI. */
int ev5_device_greet(struct ev5_device *device);
void ev5_device_close(struct ev5_device *device);

/* @uncovered may be NULL. */
int ev5_device_query(struct ev5_device *device, const struct ev5_spec *spec,
		     struct ev5prof_query *query, struct ev5_cpus *uncovered);
int ev5_device_set(struct ev5_device *device, const struct ev5_spec *spec,
		   struct ev5prof_interval *granted);
/* @cpus may be NULL, for all. */
int ev5_device_start(struct ev5_device *device, const struct ev5_spec *spec, u32 flags,
		     const struct ev5_cpus *cpus, struct ev5prof_start *start);
int ev5_device_stop(struct ev5_device *device, const struct ev5_spec *spec, bool force);
int ev5_device_configure(struct ev5_device *device, struct ev5prof_config *config);
int ev5_device_target(struct ev5_device *device, u32 kind, u32 flags, u64 id);
int ev5_device_account(struct ev5_device *device, u32 source, u32 cpu,
		       struct ev5prof_account *account);
int ev5_device_pause(struct ev5_device *device, enum ev5prof_pause_state state);
int ev5_device_drain(struct ev5_device *device, struct ev5prof_drain *drain);
int ev5_device_waits(struct ev5_device *device, struct ev5prof_waits *waits);
/* Adds or removes them. @counter_bytes gets the size of all counters. */
int ev5_device_ranges(struct ev5_device *device, u32 flags, const struct ev5prof_range *ranges,
		      size_t count, u64 *counter_bytes);

/* The lowest that is online. Feeding that one, two runs give the same profile. */
u32 ev5_device_first_cpu(void);
int ev5_device_emu_read(struct ev5_device *device, u32 cpu, struct ev5prof_emu_state *state);
int ev5_device_emu_write(struct ev5_device *device, const struct ev5prof_emu_state *state);
int ev5_device_emu_rate(struct ev5_device *device, struct ev5prof_emu_rate *rate);
int ev5_device_emu_feed(struct ev5_device *device, struct ev5prof_emu_feed *feed);

/* Each fails, saying why the source is unavailable or what holds it up. */
int ev5_fail_unavailable(const struct ev5_spec *spec, u32 reason);
int ev5_fail_busy(struct ev5_device *device, const struct ev5_spec *spec, u32 blocker);
/* These two fail, saying that the source's counter gives no interrupts, and that it got no hardware. */
int ev5_fail_silent(const char *source);
int ev5_fail_starved(const char *source);
/* Who holds a running source. */
struct ev5_words ev5_holder_words(const struct ev5prof_query *query);

/* Gives an event the raw source on which it runs, else the first that could count it. */
int ev5_place_one(struct ev5_device *device, struct ev5_spec *spec);
/* Gives each a counter of its own. A table source becomes a raw one only if @may_move. A NULL @device is a 21164 of our own. */
int ev5_place(struct ev5_device *device, struct ev5_spec *specs, size_t count, bool may_move);

#endif
