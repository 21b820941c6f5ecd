// SPDX-License-Identifier: LGPL-2.1-or-later
#include <glob.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device/meter.h"

/* A generic event's config names its PMU in the upper half. Older headers lack PERF_PMU_TYPE_SHIFT. */
#define PMU_TYPE_SHIFT	32
#define MAX_CORE_KINDS	8
#define ANY		(-1)

struct opening {
	struct ev5_meter *meter;
	const struct ev5_scope *scope;
	/* The types of the PMUs that each need a gauge to follow a task. None unless the machine is hybrid. */
	u64 kinds[MAX_CORE_KINDS];
	size_t kind_count;
};

/* Only the PMUs of cores have a file named "cpus". */
static void find_core_kinds(struct opening *opening)
{
	u32 type = opening->meter->event.type;
	char number[16];
	glob_t found;

	if ((type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE) || opening->scope->cpus ||
	    glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &found))
		return;
	for (size_t i = 0; found.gl_pathc > 1 && i < ev5_min(found.gl_pathc, MAX_CORE_KINDS); i++) {
		*strrchr(found.gl_pathv[i], '/') = '\0';
		ev5_read_file(number, sizeof(number), "%s/type", found.gl_pathv[i]);
		opening->kinds[opening->kind_count++] = strtoul(number, NULL, 10);
	}
	globfree(&found);
}

/* Like the module's counters, it leaves out virtual machines where the driver can. */
static int add_gauge(const struct opening *opening, int task, int cpu, u64 pmu_type)
{
	const struct ev5_scope *scope = opening->scope;
	struct ev5_meter *meter = opening->meter;
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (scope->has_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = meter->event.type,
		.config = meter->event.config | pmu_type << PMU_TYPE_SHIFT,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.inherit = scope->tasks.count > 0,
		.enable_on_exec = scope->from_exec,
		.exclude_user = meter->modes == EV5_KERNEL_ONLY,
		.exclude_kernel = meter->modes == EV5_USER_ONLY,
		.exclude_hv = meter->modes != 0,
		.exclude_guest = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attr, task, cpu, -1, flags);

	if (fd < 0 && errno == EINVAL) {
		attr.exclude_guest = 0;
		fd = syscall(SYS_perf_event_open, &attr, task, cpu, -1, flags);
	}
	if (fd < 0)
		return -1;
	*ev5_push(&meter->gauges) = (struct ev5_gauge){ (int)fd };
	return 0;
}

static bool is_lack_of_hardware(int cause)
{
	return cause == ENOENT || cause == EINVAL || cause == EOPNOTSUPP || cause == ENODEV;
}

/* A kernel that takes no PMU in the config counts on one kind of core, which then shows in the times. */
static int follow_anywhere(const struct opening *opening, int task)
{
	struct ev5_meter *meter = opening->meter;
	size_t first = meter->gauges.count;

	for (size_t i = 0; i < opening->kind_count; i++) {
		if (!add_gauge(opening, task, ANY, opening->kinds[i]))
			meter->gauges.at[meter->gauges.count - 1].is_twin = meter->gauges.count - 1 > first;
		else if (!is_lack_of_hardware(errno))
			return -1;
	}
	return meter->gauges.count > first ? 0 : add_gauge(opening, task, ANY, 0);
}

static int count_on_cpus(const struct opening *opening, int task)
{
	size_t first = opening->meter->gauges.count;

	for (int cpu = 0; cpu < EV5_MAX_CPUS; cpu++) {
		if (!ev5_cpus_has(opening->scope->cpus, cpu) || !add_gauge(opening, task, cpu, 0))
			continue;
		if (!is_lack_of_hardware(errno))
			return -1;
		ev5_cpus_add(&opening->meter->uncovered, cpu);
	}
	return opening->meter->gauges.count > first ? 0 : -1;
}

static int add_gauges(const struct opening *opening)
{
	const struct ev5_scope *scope = opening->scope;

	if (!scope->tasks.count)
		return count_on_cpus(opening, scope->has_cgroup ? scope->cgroup_fd : ANY);
	/* A thread that has just ended has nothing more to count. */
	ev5_each(task, &scope->tasks)
		if ((scope->cpus ? count_on_cpus : follow_anywhere)(opening, (int)*task) && errno != ESRCH)
			return -1;
	return opening->meter->gauges.count ? 0 : -1;
}

int ev5_meter_open(struct ev5_meter *meter, const struct ev5_scope *scope)
{
	struct opening opening = { meter, scope };
	int cause;

	find_core_kinds(&opening);
	if (!add_gauges(&opening))
		return 0;
	cause = errno;
	ev5_meter_close(meter);
	errno = is_lack_of_hardware(cause) ? ENOENT : cause;
	return -1;
}

void ev5_meter_switch(const struct ev5_meter *meter, bool on)
{
	ev5_each(gauge, &meter->gauges)
		ioctl(gauge->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

int ev5_meter_read(const struct ev5_meter *meter, struct ev5_reading *reading)
{
	*reading = (struct ev5_reading){ .least_ns = UINT64_MAX };
	ev5_each(gauge, &meter->gauges) {
		struct {
			u64 events, enabled_ns, running_ns;
		} values;

		if (read(gauge->fd, &values, sizeof(values)) != sizeof(values))
			return ev5_fail("cannot read the count of %s: %s", ev5_event_name(&meter->event).text, strerror(errno));
		reading->events += values.events;
		reading->wanted_ns += gauge->is_twin ? 0 : values.enabled_ns;
		reading->counted_ns += values.running_ns;
		reading->least_ns = ev5_min(reading->least_ns, values.enabled_ns);
		reading->is_hybrid |= gauge->is_twin;
	}
	return 0;
}

void ev5_meter_close(struct ev5_meter *meter)
{
	ev5_each(gauge, &meter->gauges)
		close(gauge->fd);
	free(meter->gauges.at);
	meter->gauges = (typeof(meter->gauges)){};
}

int ev5_online_cpus(struct ev5_cpus *cpus)
{
	char *list = ev5_read_whole("/sys/devices/system/cpu/online");
	int err;

	*cpus = (struct ev5_cpus){};
	err = ev5_parse_cpus(list, cpus);
	free(list);
	return err ? ev5_fail("cannot tell which CPUs are online: mount sysfs on /sys") : 0;
}
