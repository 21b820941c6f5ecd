// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guard.h"
#include "sampler.h"

#define MAX_BUCKETS	(4ULL << 20)
/* For the rings of all CPUs together, and the bounds of one. */
#define FEW_STRAYS_BYTES	(4ULL << 20)
#define MANY_STRAYS_BYTES	(32ULL << 20)
#define MAX_RING_BYTES		(512ULL << 10)
/* The descriptor keeps clear of the numbers that the program expects. */
#define HIGH_DESCRIPTOR	1000
/* Gaps in the sampling are worth a word from one in this many. */
#define NOTABLE_GAP	100

static bool has_said_why;

/* After a fork the descriptor is the parent's client, and the mappings are gone. */
static bool is_inherited(const struct sampler *sampler)
{
	return sampler->process != getpid();
}

bool sampler_is_cut_off(const struct sampler *sampler)
{
	struct stat status;

	return sampler->is_open && (fstat(sampler->device.fd, &status) || status.st_ino != sampler->inode ||
				    status.st_dev != sampler->file_system);
}

static bool is_usable(const struct sampler *sampler)
{
	return sampler->is_open && !sampler_is_cut_off(sampler) && !is_inherited(sampler);
}

static int fail_to_open(void)
{
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return ev5_fail("there is no %s; load the module with 'sudo modprobe ev5prof'",
				EV5PROF_DEVICE);
	if (errno == EACCES || errno == EPERM)
		return ev5_fail("no permission to open %s; join the group ev5prof", EV5PROF_DEVICE);
	if (errno == EUSERS)
		return ev5_fail("%s has reached its limit of clients; profile fewer processes at once",
				EV5PROF_DEVICE);
	return ev5_fail("cannot open %s: %s", EV5PROF_DEVICE, strerror(errno));
}

static int open_device(struct sampler *sampler)
{
	int fd = open(EV5PROF_DEVICE, O_RDWR | O_CLOEXEC | O_NOCTTY);
	struct rlimit limit = {};
	struct stat status = {};

	if (fd < 0)
		return fail_to_open();
	getrlimit(RLIMIT_NOFILE, &limit);
	sampler->device.fd = fcntl(fd, F_DUPFD_CLOEXEC, (int)ev5_min(limit.rlim_cur / 4 * 3, HIGH_DESCRIPTOR));
	if (sampler->device.fd < 0)
		sampler->device.fd = fd;
	else
		close(fd);
	if (ev5_device_greet(&sampler->device))
		return -1;
	fstat(sampler->device.fd, &status);
	sampler->file_system = status.st_dev;
	sampler->inode = status.st_ino;
	sampler->process = getpid();
	sampler->counters = 0;
	sampler->earlier = sampler->counts;
	sampler->client++;
	sampler->is_open = true;
	return 0;
}

static int map_rings(struct sampler *sampler, const struct ev5prof_config *config)
{
	struct ev5_ring *rings;

	if (ev5_ring_map(&sampler->notices, &sampler->device, config, EV5PROF_NO_CPU))
		return -1;
	if (sampler->strays == STRAYS_IGNORED)
		return 0;
	rings = mmap(NULL, sampler->device.info.cpus * sizeof(*rings), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (rings == MAP_FAILED)
		return ev5_fail("out of memory");
	sampler->rings = rings;
	for (u32 cpu = 0; cpu < sampler->device.info.cpus; cpu++)
		if (ev5_ring_map(&rings[cpu], &sampler->device, config, cpu) && errno != ENXIO)
			return -1;
	return 0;
}

static u64 ring_bytes(const struct sampler *sampler)
{
	u64 total = sampler->strays == STRAYS_FEW ? FEW_STRAYS_BYTES : MANY_STRAYS_BYTES;
	u64 bytes = sampler->strays == STRAYS_IGNORED ? 0 : MAX_RING_BYTES;

	while (bytes * sampler->device.info.cpus > total)
		bytes /= 2;
	return ev5_max(bytes, getpagesize());
}

static int configure(struct sampler *sampler)
{
	struct ev5prof_config config = { EV5PROF_CONFIG_NO_KERNEL, .ring_bytes = ring_bytes(sampler) };

	if (sampler->strays == STRAYS_IGNORED)
		config.flags |= EV5PROF_CONFIG_RANGES_ONLY;
	return ev5_device_configure(&sampler->device, &config) ?:
	       ev5_device_target(&sampler->device, EV5PROF_TARGET_PROCESS, EV5PROF_TARGET_ALONE, getpid()) ?:
	       ev5_device_pause(&sampler->device, EV5PROF_MUTED) ?: map_rings(sampler, &config);
}

static int start_source(struct sampler *sampler, struct ev5prof_start *start)
{
	struct ev5_spec spec = sampler->choice->spec;

	if (ev5_place_one(&sampler->device, &spec))
		return -1;
	if (!ev5_device_start(&sampler->device, &spec, EV5PROF_START_JITTER, NULL, start))
		return 0;
	if (errno != EBUSY || !spec.has_interval ||
	    ev5_device_start(&sampler->device, &(struct ev5_spec){ spec.source, spec.event },
			     EV5PROF_START_JITTER, NULL, start))
		return -1;
	say("%s was already running, every %s, and was joined at that interval", ev5_spec_name(&spec).text,
	    ev5_interval_words(start->granted.interval, ev5_spec_is_time(&spec)).text);
	return 0;
}

static void note_grant(struct sampler *sampler, const struct ev5prof_start *start, u32 cycle_ps)
{
	u64 period = start->granted.events;

	if (start->source_flags & EV5PROF_SOURCE_TIME_UNIT) {
		period = ev5_cycles_to_ns(period, cycle_ps);
		sampler->flags |= EV5PROF_GMON_TIME;
	}
	if (start->source_flags & EV5PROF_SOURCE_SYNTHETIC)
		sampler->flags |= EV5PROF_GMON_SYNTHETIC;
	sampler->period = !sampler->was_started || sampler->period == period ? period : 0;
	sampler->source = start->source;
	sampler->events = start->granted.events;
	sampler->was_started = true;
}

static int try_open(struct sampler *sampler)
{
	struct ev5prof_start start;

	if (*sampler->choice->error)
		return ev5_fail("%s", sampler->choice->error);
	if (open_device(sampler) || configure(sampler) || start_source(sampler, &start))
		return -1;
	note_grant(sampler, &start, sampler->device.info.cycle_ps);
	return 0;
}

void sampler_open(struct sampler *sampler)
{
	if (!try_open(sampler))
		return;
	sampler_close(sampler);
	sampler->flags |= sampler->was_started ? EV5PROF_GMON_PARTIAL : EV5PROF_GMON_NO_HISTOGRAM;
	if (!has_said_why)
		say("no histogram: %s", ev5_error());
	has_said_why = true;
}

static void unmap_ring(const struct sampler *sampler, struct ev5_ring *ring)
{
	if (!is_inherited(sampler))
		ev5_ring_unmap(ring);
	ring->control = NULL;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler->is_open)
		return;
	unmap_ring(sampler, &sampler->notices);
	for (u32 cpu = 0; sampler->rings && cpu < sampler->device.info.cpus; cpu++)
		unmap_ring(sampler, &sampler->rings[cpu]);
	if (sampler->rings)
		munmap(sampler->rings, sampler->device.info.cpus * sizeof(*sampler->rings));
	if (!sampler_is_cut_off(sampler))
		close(sampler->device.fd);
	sampler->rings = NULL;
	sampler->is_open = false;
}

void sampler_mute(struct sampler *sampler, bool muted)
{
	if (is_usable(sampler))
		ev5_device_pause(&sampler->device, muted ? EV5PROF_MUTED : EV5PROF_SAMPLING);
}

static void take_record(struct sampler *sampler, const struct ev5prof_record *record,
			take_samples *take)
{
	const struct ev5prof_source_record *notice = (const void *)record;
	const struct ev5prof_sample *sample = (const void *)record;

	if (record->type == EV5PROF_RECORD_SAMPLE)
		take(sample->pc, sample->tid, 1);
	if (record->type != EV5PROF_RECORD_SOURCE || notice->source != sampler->source)
		return;
	if (notice->change == EV5PROF_CHANGE_INTERVAL && notice->interval.events != sampler->events)
		sampler->period = 0;
	else if (notice->change == EV5PROF_CHANGE_STOPPED || notice->change == EV5PROF_CHANGE_REVOKED)
		sampler->flags |= EV5PROF_GMON_PARTIAL;
}

static void drain_ring(struct sampler *sampler, struct ev5_ring *ring, take_samples *take)
{
	if (!ring->control)
		return;
	ev5_ring_refresh(ring);
	for (const struct ev5prof_record *record; (record = ev5_ring_peek(ring));
	     ring->tail += record->size)
		take_record(sampler, record, take);
	ev5_ring_release(ring);
}

void sampler_drain(struct sampler *sampler, take_samples *take)
{
	drain_ring(sampler, &sampler->notices, take);
	for (u32 cpu = 0; sampler->rings && cpu < sampler->device.info.cpus; cpu++)
		drain_ring(sampler, &sampler->rings[cpu], take);
}

/* The rings tell their losses even after the program has closed the descriptor. */
static void read_losses(struct sampler *sampler)
{
	sampler->counts.lost_full = sampler->earlier.lost_full;
	for (u32 cpu = 0; cpu < sampler->device.info.cpus; cpu++)
		if (sampler->rings[cpu].control)
			sampler->counts.lost_full += __atomic_load_n(&sampler->rings[cpu].control->lost,
								     __ATOMIC_RELAXED);
}

void sampler_read_counts(struct sampler *sampler)
{
	struct ev5prof_counts sum = sampler->earlier;

	if (sampler->rings && sampler_is_cut_off(sampler) && !is_inherited(sampler))
		read_losses(sampler);
	if (!is_usable(sampler))
		return;
	for (u32 cpu = 0; cpu < sampler->device.info.cpus; cpu++) {
		struct ev5prof_account account;

		if (ev5_device_account(&sampler->device, sampler->source, cpu, &account))
			continue;
		sum.taken += account.counts.taken;
		sum.lost_full += account.counts.lost_full;
		sum.lost_nested += account.counts.lost_nested;
		sum.missed += account.counts.missed;
		sum.throttled += account.counts.throttled;
		sum.out_of_ranges += account.counts.out_of_ranges;
	}
	sampler->counts = sum;
}

void sampler_say_gaps(const struct sampler *sampler)
{
	const struct ev5prof_counts *counts = &sampler->counts;
	struct ev5_words name = ev5_spec_name(&sampler->choice->spec);
	u64 skipped = counts->missed + counts->throttled;

	if (sampler->flags & EV5PROF_GMON_SYNTHETIC)
		say("%s is synthetic: its events say nothing of this program", name.text);
	if (sampler->flags & EV5PROF_GMON_PARTIAL)
		say("the histogram covers only a part of the run: someone else took or stopped %s",
		    name.text);
	if (sampler->was_started && !sampler->period)
		say("the interval of %s changed during the run, so the histogram counts samples of unequal weight",
		    name.text);
	if (skipped * NOTABLE_GAP > counts->taken + skipped)
		say("%llu%% of the intervals were missed or throttled, so totals are too low; try a longer EV5PROF_GMON_INTERVAL",
		    100 * skipped / (counts->taken + skipped));
}

static u64 bucket_count(const struct window *window)
{
	return ((window->end - 1 - window->start) >> window->shift) + 1;
}

/* Whole pages, so that each window can be mapped by itself. */
static size_t window_bytes(const struct window *window)
{
	size_t page = getpagesize();

	return (bucket_count(window) * sizeof(u64) + page - 1) / page * page;
}

void window_lay_out(struct window *window, u64 start, u64 end, u32 shift)
{
	window->start = start;
	window->end = end;
	window->shift = shift;
	while ((end - 1 - start) >> window->shift >= MAX_BUCKETS)
		window->shift++;
}

static int change_range(const struct window *window, struct sampler *sampler, u32 flags)
{
	struct ev5prof_range range = {
		window->start, window->end, window->first, sampler->source, window->shift
	};
	u64 bytes;

	return ev5_device_ranges(&sampler->device, flags, &range, 1, &bytes) ? -errno : 0;
}

int window_open(struct window *window, struct sampler *sampler)
{
	/* A library that is loaded again gets the counters that it had. */
	bool is_new = window->client != sampler->client;
	void *buckets;
	int err;

	if (window->buckets || !is_usable(sampler))
		return 0;
	if (is_new)
		window->first = sampler->counters;
	err = change_range(window, sampler, 0);
	if (err)
		return err;
	window->client = sampler->client;
	sampler->counters += is_new ? window_bytes(window) / sizeof(u64) : 0;
	buckets = mmap(NULL, window_bytes(window), PROT_READ | PROT_WRITE, MAP_SHARED, sampler->device.fd,
		       (off_t)(EV5PROF_COUNTERS_OFFSET + window->first * sizeof(u64)));
	if (buckets == MAP_FAILED) {
		err = -errno;
		change_range(window, sampler, EV5PROF_RANGES_REMOVE);
		return err;
	}
	window->buckets = buckets;
	return 0;
}

void window_drain(struct window *window, take_samples *take)
{
	u64 count = window->buckets ? bucket_count(window) : 0;

	for (u64 i = 0; i < count; i++)
		if (__atomic_load_n(&window->buckets[i], __ATOMIC_RELAXED))
			take(window->start + (i << window->shift), 0,
			     __atomic_exchange_n(&window->buckets[i], 0, __ATOMIC_RELAXED));
}

void window_close(struct window *window, struct sampler *sampler)
{
	if (window->buckets && is_usable(sampler))
		change_range(window, sampler, EV5PROF_RANGES_REMOVE);
	if (window->buckets && !is_inherited(sampler))
		munmap(window->buckets, window_bytes(window));
	window->buckets = NULL;
}
