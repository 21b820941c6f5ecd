// SPDX-License-Identifier: LGPL-2.1-or-later
#include <unistd.h>

#include "profil.h"
#include "sampler.h"

/* A scale counts the counters for this many bytes of code. */
#define SCALE_BYTES	0x20000

static struct source_choice source;
static struct sampler sampler;
static struct window window;
/* It has no buffer while none runs. */
static struct bins bins;
static u64 counted;

static void take(u64 pc, u32 thread, u64 samples)
{
	bins_add(&bins, pc, samples);
	counted += samples;
}

bool profil_flush(struct ev5prof_gmon_result *result)
{
	if (sampler.is_open && sampler.process == getpid()) {
		sampler_drain(&sampler, take);
		window_drain(&window, take);
		sampler_read_counts(&sampler);
	}
	if (bins.narrow && result)
		*result = (struct ev5prof_gmon_result){
			sampler.flags, sampler.period, counted, sampler.counts.out_of_ranges,
			sampler.counts.lost_nested
		};
	return bins.narrow;
}

static void end(void)
{
	sampler_close(&sampler);
	window_close(&window, &sampler);
}

static int begin(void)
{
	int err;

	sampler = (struct sampler){ &source, STRAYS_IGNORED, sampler.client };
	counted = 0;
	sampler_open(&sampler);
	err = window_open(&window, &sampler);
	sampler_mute(&sampler, false);
	if (err) {
		end();
		bins.narrow = NULL;
	}
	return err;
}

/* Past the last address whose counter is in the buffer. PCs are halved first, as in glibc. */
static u64 end_of(u64 offset, size_t counters, u32 scale)
{
	unsigned __int128 halves = ((unsigned __int128)counters * (SCALE_BYTES / 2) + scale - 1) / scale;

	return offset + 2 * halves > UINT64_MAX ? UINT64_MAX : offset + 2 * halves;
}

int profil_restart(unsigned short *buffer, size_t bytes, u64 offset, u32 scale)
{
	size_t counters = bytes / sizeof(*buffer);

	if (profil_flush(NULL))
		sampler_say_gaps(&sampler);
	end();
	bins.narrow = NULL;
	if (!buffer || !counters || !scale || offset == UINT64_MAX)
		return 0;
	bins = (struct bins){ offset, end_of(offset, counters, scale), scale, SCALE_BYTES, buffer };
	window_lay_out(&window, bins.start, bins.end, ev5_max(bins_exact_shift(&bins), 1));
	settings_read_source(&source, NULL);
	return begin();
}

void profil_restart_in_child(void)
{
	if (!bins.narrow)
		return;
	end();
	begin();
}
