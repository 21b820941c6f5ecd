// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <dirent.h>
#include <unistd.h>

#include "record/procfs.h"

#define STATUS_BYTES	4096
#define NAME_BYTES	65

bool ev5_proc_is_ours(void)
{
	char link[16] = {};

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

/* The next entry that is a number, or zero. Closes @directory at its end. */
static u32 next_id(DIR *directory)
{
	struct dirent *entry;

	if (!directory)
		return 0;
	while ((entry = readdir(directory)))
		if (isdigit((u8)*entry->d_name))
			return strtoul(entry->d_name, NULL, 10);
	closedir(directory);
	return 0;
}

/* All are read first, since the process may end while @handler waits for a file. */
static void describe_maps(struct ev5_change map, ev5_change_handler *handler, void *context)
{
	char *maps = ev5_read_whole(ev5_words("/proc/%u/task/%u/maps", map.pid, map.tid).text);
	char *rest = maps, *line;

	map.kind = EV5_CHANGE_MAP;
	while ((line = strsep(&rest, "\n"))) {
		char access[5];
		int path = 0;
		u64 end;

		if (sscanf(line, "%llx-%llx %4s %llx %*s %llu %n", &map.start, &end, access,
			   &map.offset, &map.inode, &path) < 5 || access[2] != 'x')
			continue;
		map.size = end - map.start;
		map.name = line + path;
		handler(context, &map);
	}
	free(maps);
}

bool ev5_proc_describe(u32 pid, ev5_change_handler *handler, void *context)
{
	char name[NAME_BYTES];
	struct ev5_change change = { .kind = EV5_CHANGE_EXEC, .pid = pid, .tid = pid, .name = name };
	u32 last = pid;
	DIR *threads;

	if (!ev5_proc_is_ours())
		return false;
	threads = opendir(ev5_words("/proc/%u/task", pid).text);
	if (!threads)
		return false;
	ev5_read_file(name, sizeof(name), "/proc/%u/comm", pid);
	handler(context, &change);
	change.kind = EV5_CHANGE_RENAME;
	while ((change.tid = next_id(threads))) {
		ev5_read_file(name, sizeof(name), "/proc/%u/task/%u/comm", pid, change.tid);
		handler(context, &change);
		last = change.tid;
	}
	/* A leader that has exited before its threads shows no memory. */
	change.tid = *ev5_read_file(name, sizeof(name), "/proc/%u/maps", pid) ? pid : last;
	describe_maps(change, handler, context);
	return true;
}

void ev5_proc_describe_all(ev5_change_handler *handler, void *context)
{
	DIR *processes = opendir("/proc");
	u32 pid;

	while ((pid = next_id(processes)))
		ev5_proc_describe(pid, handler, context);
}

/* The last number on a line of a task's status. */
static u32 status_number(u32 id, const char *label)
{
	char status[STATUS_BYTES];
	char *line = strstr(ev5_read_file(status, sizeof(status), "/proc/%u/status", id), label);

	if (!line || !ev5_proc_is_ours())
		return 0;
	*strchrnul(++line, '\n') = '\0';
	return strtoul(strrchr(line, '\t') ?: "", NULL, 10);
}

u32 ev5_proc_pid_of(u32 tid)
{
	return status_number(tid, "\nTgid:");
}

u32 ev5_proc_own_pid(u32 pid)
{
	return status_number(pid, "\nNStgid:") ?: pid;
}

static u64 ticks_in_ns(u64 ticks)
{
	return ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

u64 ev5_proc_busy_ns(const struct ev5_cpus *cpus)
{
	FILE *file = fopen("/proc/stat", "re");
	u64 ticks = 0;
	char line[256];

	while (file && fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3)) {
		u64 cpu, user, nice, system, irq, softirq;

		if (isdigit((u8)line[3]) &&
		    sscanf(line, "cpu%llu %llu %llu %llu %*u %*u %llu %llu", &cpu, &user, &nice,
			   &system, &irq, &softirq) == 6 && (!cpus || ev5_cpus_has(cpus, cpu)))
			ticks += user + nice + system + irq + softirq;
	}
	if (file)
		fclose(file);
	return ticks_in_ns(ticks);
}

/* A process's time includes the children that it has waited for. */
u64 ev5_proc_task_ns(u32 id, bool whole_process)
{
	u64 user, system, children_user, children_system;
	char stat[1024];
	const char *fields;

	if (whole_process)
		ev5_read_file(stat, sizeof(stat), "/proc/%u/stat", id);
	else
		ev5_read_file(stat, sizeof(stat), "/proc/%u/task/%u/stat", id, id);
	fields = strrchr(stat, ')');
	if (!fields || !ev5_proc_is_ours() ||
	    sscanf(fields, ") %*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %llu %llu %llu %llu",
		   &user, &system, &children_user, &children_system) != 4)
		return 0;
	return ticks_in_ns(user + system + (whole_process ? children_user + children_system : 0));
}

u64 ev5_cgroup_ns(const char *directory)
{
	char stat[64];
	const char *value = strchr(ev5_read_file(stat, sizeof(stat), "%s/cpu.stat", directory), ' ');

	return value ? strtoull(value, NULL, 10) * NS_PER_US : 0;
}
