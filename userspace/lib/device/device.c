// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device/device.h"
#include "device/diagnose.h"

int ev5_device_open(struct ev5_device *device)
{
	device->fd = open(EV5PROF_DEVICE, O_RDWR | O_CLOEXEC);
	return device->fd < 0 ? ev5_diagnose_open("", errno) : ev5_device_greet(device);
}

int ev5_device_greet(struct ev5_device *device)
{
	device->info = (struct ev5prof_info){};
	if (!ioctl(device->fd, EV5PROF_IOC_INFO, &device->info) && device->info.abi_version == EV5PROF_ABI_VERSION)
		return 0;
	ev5_device_close(device);
	return ev5_diagnose_abi("", device->info.abi_version);
}

void ev5_device_close(struct ev5_device *device)
{
	if (device->fd >= 0)
		close(device->fd);
	device->fd = -1;
}

static int fail_for_rights(const char *action)
{
	return ev5_fail("no permission to %s: that takes CAP_PERFMON, so run as root", action);
}

static int fail_for_quota(const struct ev5_device *device)
{
	return ev5_fail("the limit of an unprivileged user's buffers is %llu MiB: ask for smaller ones, or end another recording",
			device->info.max_user_bytes >> 20);
}

static struct ev5prof_cpus pointer_to(const struct ev5_cpus *cpus)
{
	return (struct ev5prof_cpus){ (uintptr_t)cpus, cpus ? sizeof(*cpus) : 0 };
}

int ev5_device_query(struct ev5_device *device, const struct ev5_spec *spec,
		     struct ev5prof_query *query, struct ev5_cpus *uncovered)
{
	*query = (struct ev5prof_query){
		.source = spec->source,
		.event = spec->event,
		.uncovered = pointer_to(uncovered),
	};
	if (!ioctl(device->fd, EV5PROF_IOC_QUERY, query))
		return 0;
	if (errno == EPERM)
		return fail_for_rights(ev5_words("count %s", ev5_spec_name(spec).text).text);
	return ev5_fail("cannot query %s: %s", ev5_spec_name(spec).text, strerror(errno));
}

int ev5_fail_unavailable(const struct ev5_spec *spec, u32 reason)
{
	const char *alternatives = ev5_source_alternatives(spec->source);

	if (alternatives)
		return ev5_fail("%s is unsupported: %s; try %s", ev5_spec_name(spec).text,
				ev5_reason_words(reason), alternatives);
	return ev5_fail("%s is unavailable: %s; 'ev5prof list' shows what can be counted",
			ev5_spec_name(spec).text, ev5_reason_words(reason));
}

int ev5_fail_silent(const char *source)
{
	return ev5_fail("%s gives no samples: this machine accepts its event, but the counter never interrupts; sample time instead, and see 'ev5prof check'",
			source);
}

int ev5_fail_starved(const char *source)
{
	return ev5_fail("%s got no hardware counter: perf or the NMI watchdog may hold them; end that, or set kernel.nmi_watchdog=0",
			source);
}

struct ev5_words ev5_holder_words(const struct ev5prof_query *query)
{
	struct ev5_words words = ev5_words("%.16s (pid %u)", query->holder_name, query->holder_pid);

	if (query->flags & EV5PROF_SOURCE_PERSISTENT && query->holds == 1)
		return ev5_words("a persistent start");
	if (!*query->holder_name)
		words = ev5_words("another user");
	if (query->holds > 1)
		return ev5_words("%s and %u more", words.text, query->holds - 1);
	return words;
}

int ev5_fail_busy(struct ev5_device *device, const struct ev5_spec *spec, u32 blocker)
{
	struct ev5_words name = ev5_spec_name(spec), other, interval;
	struct ev5prof_query held;

	if (ev5_device_query(device, &(struct ev5_spec){ blocker }, &held, NULL))
		return -1;
	other = ev5_source_name(blocker, &held.event);
	interval = ev5_interval_words(held.in_force.interval, held.flags & EV5PROF_SOURCE_TIME_UNIT);
	errno = EBUSY;
	if (!strcmp(name.text, other.text))
		ev5_set_error(false, "%s is busy: %s holds it at %s, %s jitter%s; join it by asking for the same",
			      name.text, ev5_holder_words(&held).text, interval.text,
			      held.flags & EV5PROF_SOURCE_JITTER ? "with" : "without",
			      held.precise_ip ? ", precisely" : "");
	else if (held.counter != ev5_source_counter(spec->source))
		ev5_set_error(false, "%s cannot run beside %s: on the 21164, SEL2 also decides which flow changes counter 1 counts; take one at a time",
			      name.text, other.text);
	else
		ev5_set_error(false, "%s needs counter %u, which is busy: %s holds it for %s at %s; wait",
			      name.text, held.counter, ev5_holder_words(&held).text, other.text, interval.text);
	if (held.holder_pid == (u32)getpid())
		return -1;
	return ev5_blame(held.flags & EV5PROF_SOURCE_PERSISTENT && held.holds == 1 ? EV5_HELD_BY_START :
										     EV5_HELD_BY_CLIENT, other.text);
}

static int fail_too_long(struct ev5_device *device, const struct ev5_spec *spec)
{
	u64 limit = device->info.max_events;

	if (!ev5_spec_is_time(spec))
		return ev5_fail("the interval of %s is past the limit of %llu events: choose a shorter one",
				ev5_spec_name(spec).text, limit);
	return ev5_fail("the interval of time is past the limit of %llu events (%s): choose a shorter one",
			limit, ev5_duration_words(ev5_cycles_to_ns(limit, device->info.cycle_ps)).text);
}

/* Explains the errors that set, start and stop have in common. */
static int explain(struct ev5_device *device, const struct ev5_spec *spec, const char *action)
{
	struct ev5prof_query query;
	int cause = errno;

	if (cause == EPERM)
		return fail_for_rights(ev5_words("%s %s in this way", action, ev5_spec_name(spec).text).text);
	if (cause == EDQUOT)
		return fail_for_quota(device);
	if (cause == ERANGE)
		return fail_too_long(device, spec);
	if (!ev5_device_query(device, spec, &query, NULL)) {
		if (cause == EBUSY)
			return ev5_fail_busy(device, spec, query.blocker == EV5PROF_NONE ?
							   spec->source : query.blocker);
		if (query.reason)
			return ev5_fail_unavailable(spec, query.reason);
	}
	return ev5_fail("cannot %s %s: %s", action, ev5_spec_name(spec).text, strerror(cause));
}

int ev5_device_set(struct ev5_device *device, const struct ev5_spec *spec,
		   struct ev5prof_interval *granted)
{
	struct ev5prof_set set = { .source = spec->source, .interval = spec->interval };

	if (ioctl(device->fd, EV5PROF_IOC_SET, &set))
		return explain(device, spec, "set");
	*granted = set.granted;
	return 0;
}

static int fail_imprecise(struct ev5_device *device, const struct ev5_spec *spec)
{
	struct ev5prof_query query;

	if (ev5_device_query(device, spec, &query, NULL))
		return -1;
	if (query.reason)
		return ev5_fail_unavailable(spec, query.reason);
	errno = EOPNOTSUPP;
	return ev5_fail_as(EV5_IMPRECISE, "%s cannot be precise: this machine records no exact address for %s",
			   ev5_spec_name(spec).text, ev5_event_name(&query.counted).text);
}

int ev5_device_start(struct ev5_device *device, const struct ev5_spec *spec, u32 flags,
		     const struct ev5_cpus *cpus, struct ev5prof_start *start)
{
	*start = (struct ev5prof_start){
		.source = spec->source,
		.flags = flags | (spec->has_interval ? EV5PROF_START_INTERVAL : 0),
		.event = spec->event,
		.interval = spec->interval,
		.cpus = pointer_to(cpus),
	};
	if (!ioctl(device->fd, EV5PROF_IOC_START, start))
		return 0;
	if (errno == ENOSPC)
		return ev5_fail_starved(ev5_spec_name(spec).text);
	if (errno == EIO)
		return ev5_fail_silent(ev5_spec_name(spec).text);
	if (errno == EOPNOTSUPP && flags & EV5PROF_START_PRECISE)
		return fail_imprecise(device, spec);
	return explain(device, spec, "start");
}

static int fail_held_by_others(struct ev5_device *device, const struct ev5_spec *spec)
{
	struct ev5prof_query query;

	if (ev5_device_query(device, spec, &query, NULL))
		return -1;
	return ev5_fail_as(EV5_STOP_REFUSED, "%s is held by %s: end that", ev5_spec_name(spec).text,
			   ev5_holder_words(&query).text);
}

int ev5_device_stop(struct ev5_device *device, const struct ev5_spec *spec, bool force)
{
	struct ev5prof_stop stop = { spec->source, force ? EV5PROF_STOP_FORCE : 0 };

	if (!ioctl(device->fd, EV5PROF_IOC_STOP, &stop))
		return 0;
	if (errno == ESRCH)
		return ev5_fail("%s is not running; 'ev5prof status' shows what is",
				ev5_spec_name(spec).text);
	return errno == EBUSY ? fail_held_by_others(device, spec) : explain(device, spec, "stop");
}

static int explain_configure(const struct ev5_device *device, const struct ev5prof_config *config)
{
	if (errno == EDQUOT)
		return fail_for_quota(device);
	if (errno == EPERM)
		return fail_for_rights("see the kernel's samples");
	if (errno != EINVAL)
		return ev5_fail("cannot make the buffers: %s; try smaller ones", strerror(errno));
	if (config->table_bytes && !config->ring_bytes)
		return ev5_fail("a table of %llu bytes will not do: it must be a power of two, a page or more, and hold four of the longest samples",
				config->table_bytes);
	return ev5_fail("a ring of %llu bytes%s will not do: it must be a power of two, a page or more, and hold two of the longest samples",
			config->ring_bytes, config->table_bytes ? ", or else the table," : "");
}

int ev5_device_configure(struct ev5_device *device, struct ev5prof_config *config)
{
	const struct ev5prof_info *info = &device->info;

	errno = ERANGE;
	if (ev5_max(config->ring_bytes, config->table_bytes) > info->max_ring_bytes)
		return ev5_fail("a %s's limit is %llu MiB per CPU",
				config->ring_bytes > info->max_ring_bytes ? "ring" : "table",
				info->max_ring_bytes >> 20);
	if (config->flags & EV5PROF_CONFIG_WALL && !info->max_waiters)
		return ev5_fail("the module that is loaded cannot sample waits: load the one of this version");
	if (config->max_depth > info->max_depth)
		return ev5_fail("the limit of a stack's depth is %u frames", info->max_depth);
	if (config->stack_bytes > info->max_stack_bytes)
		return ev5_fail("the limit of a stack copy is %u KiB", info->max_stack_bytes >> 10);
	return ioctl(device->fd, EV5PROF_IOC_CONFIGURE, config) ? explain_configure(device, config) : 0;
}

int ev5_device_target(struct ev5_device *device, u32 kind, u32 flags, u64 id)
{
	struct ev5prof_target target = { kind, flags, id };

	if (!ioctl(device->fd, EV5PROF_IOC_TARGET, &target))
		return 0;
	if (errno == ESRCH)
		return ev5_fail("there is no %s %llu; ps shows the running ones",
				kind == EV5PROF_TARGET_THREAD ? "thread" : "process", id);
	if (errno == EPERM)
		return fail_for_rights(ev5_words("sample %llu, which is not plainly this user's own", id).text);
	if (errno == EDQUOT)
		return fail_for_quota(device);
	if (errno == EBADF)
		return ev5_fail("the target is no cgroup v2 directory, such as those in /sys/fs/cgroup");
	return ev5_fail("cannot set the target: %s", strerror(errno));
}

int ev5_device_account(struct ev5_device *device, u32 source, u32 cpu,
		       struct ev5prof_account *account)
{
	*account = (struct ev5prof_account){ .source = source, .cpu = cpu };
	if (ioctl(device->fd, EV5PROF_IOC_ACCOUNT, account))
		return ev5_fail("cannot read CPU %u's account: %s", cpu, strerror(errno));
	return 0;
}

int ev5_device_pause(struct ev5_device *device, enum ev5prof_pause_state state)
{
	if (!ioctl(device->fd, EV5PROF_IOC_PAUSE, &(struct ev5prof_pause){ state }))
		return 0;
	return ev5_fail("cannot %s: %s", state == EV5PROF_SAMPLING ? "resume" : "pause", strerror(errno));
}

int ev5_device_drain(struct ev5_device *device, struct ev5prof_drain *drain)
{
	if (ioctl(device->fd, EV5PROF_IOC_DRAIN, drain))
		return ev5_fail("cannot drain the table: %s", strerror(errno));
	return 0;
}

int ev5_device_waits(struct ev5_device *device, struct ev5prof_waits *waits)
{
	if (ioctl(device->fd, EV5PROF_IOC_WAITS, waits))
		return ev5_fail("cannot sample the threads that still wait: %s", strerror(errno));
	return 0;
}

int ev5_device_ranges(struct ev5_device *device, u32 flags, const struct ev5prof_range *ranges,
		      size_t count, u64 *counter_bytes)
{
	struct ev5prof_ranges request = { flags, count, (uintptr_t)ranges };

	if (!ioctl(device->fd, EV5PROF_IOC_RANGES, &request)) {
		*counter_bytes = request.counter_bytes;
		return 0;
	}
	if (errno == ERANGE)
		return ev5_fail("the limits are %u ranges and %llu MiB of range counters, at 8 bytes a bucket: choose larger buckets",
				device->info.max_ranges, device->info.max_counter_bytes >> 20);
	if (errno == EDQUOT)
		return fail_for_quota(device);
	if (errno == EPERM)
		return fail_for_rights("count in that range");
	return ev5_fail("cannot set the ranges: %s", strerror(errno));
}

static int emu_ioctl(struct ev5_device *device, unsigned long command, const void *argument)
{
	if (device->info.backend != EV5PROF_BACKEND_EMU)
		return ev5_fail("the emulator is not in use: load the module with backend=emu");
	if (!ioctl(device->fd, command, argument))
		return 0;
	if (errno == EPERM)
		return fail_for_rights("touch the emulator");
	if (errno == EBUSY)
		return ev5_fail_as(EV5_REGISTER_HELD, "a source is running, and the HAL owns the register");
	if (errno == ENXIO)
		return ev5_fail("that CPU is offline: choose another");
	return ev5_fail("the emulator refused: %s", strerror(errno));
}

u32 ev5_device_first_cpu(void)
{
	char online[16];

	return strtoul(ev5_read_file(online, sizeof(online), "/sys/devices/system/cpu/online"), NULL, 10);
}

int ev5_device_emu_read(struct ev5_device *device, u32 cpu, struct ev5prof_emu_state *state)
{
	*state = (struct ev5prof_emu_state){ .cpu = cpu };
	return emu_ioctl(device, EV5PROF_IOC_EMU_READ, state);
}

int ev5_device_emu_write(struct ev5_device *device, const struct ev5prof_emu_state *state)
{
	return emu_ioctl(device, EV5PROF_IOC_EMU_WRITE, state);
}

int ev5_device_emu_rate(struct ev5_device *device, struct ev5prof_emu_rate *rate)
{
	return emu_ioctl(device, EV5PROF_IOC_EMU_RATE, rate);
}

int ev5_device_emu_feed(struct ev5_device *device, struct ev5prof_emu_feed *feed)
{
	return emu_ioctl(device, EV5PROF_IOC_EMU_FEED, feed);
}
