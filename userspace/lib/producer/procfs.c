// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <dirent.h>
#include <fts.h>
#include <mntent.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "producer/procfs.h"

#define STATUS_BYTES	4096
#define STAT_BYTES	1024
#define NAME_BYTES	65

enum {
	STAT_PARENT = 4,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_CHILDREN_USER_TIME,
	STAT_CHILDREN_SYSTEM_TIME,
	STAT_START_CODE = 26,
	STAT_END_CODE,
	STAT_START_STACK,
};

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

/* A field of /proc/PID/stat, numbered as in proc(5). The name before the fields may hold anything. */
static u64 stat_field(const char *stat, int number)
{
	const char *field = strrchr(stat, ')');

	for (int at = 2; field && at < number; at++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

/* All are read at once, since the process may end while a handler waits for a file. */
static char *read_maps(u32 pid, u32 tid)
{
	return ev5_read_whole(ev5_words("/proc/%u/task/%u/maps", pid, tid).text);
}

/* The kernel escapes nothing else there, not even a backslash. */
static void restore_newlines(char *path)
{
	for (char *escape; *path == '/' && (escape = strstr(path, "\\012")) && access(path, F_OK);) {
		*escape = '\n';
		memmove(escape + 1, escape + 4, strlen(escape + 4) + 1);
	}
}

/* Frees @maps. */
static void describe_maps(char *maps, struct ev5_change map, ev5_change_handler *handler, void *context)
{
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
		restore_newlines(map.name);
		handler(context, &map);
	}
	free(maps);
}

static void describe_process(u32 pid, ev5_change_handler *handler, void *context)
{
	char name[NAME_BYTES];
	struct ev5_change change = { .kind = EV5_CHANGE_EXEC, .pid = pid, .tid = pid, .name = name };
	u32 last = pid;
	DIR *threads;

	threads = ev5_unless_starved(opendir(ev5_words("/proc/%u/task", pid).text));
	if (!threads)
		return;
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
	describe_maps(read_maps(pid, change.tid), change, handler, context);
}

/* The program ran before the mappings were read. If it runs afterwards too, they are its own. */
static bool describe_through(u32 pid, u32 tid, const struct ev5prof_program *program,
			     ev5_change_handler *handler, void *context)
{
	char *maps = read_maps(pid, tid), stat[STAT_BYTES];

	ev5_read_file(stat, sizeof(stat), "/proc/%u/task/%u/stat", pid, tid);
	if (stat_field(stat, STAT_START_CODE) != program->start_code ||
	    stat_field(stat, STAT_END_CODE) != program->end_code ||
	    stat_field(stat, STAT_START_STACK) != program->start_stack) {
		free(maps);
		return false;
	}
	describe_maps(maps, (struct ev5_change){ .pid = pid, .tid = tid }, handler, context);
	return true;
}

void ev5_proc_describe_program(u32 pid, u32 tid, const struct ev5prof_program *program,
			       ev5_change_handler *handler, void *context)
{
	/* Either the sampled thread or the leader may have exited. */
	if (ev5_proc_is_ours() && !describe_through(pid, tid, program, handler, context) && tid != pid)
		describe_through(pid, pid, program, handler, context);
}

void ev5_proc_each_parent(void (*visit)(void *context, u32 pid, u32 parent), void *context)
{
	DIR *processes = ev5_proc_is_ours() ? ev5_unless_starved(opendir("/proc")) : NULL;
	char stat[STAT_BYTES];
	u32 pid;

	while ((pid = next_id(processes)))
		visit(context, pid,
		      stat_field(ev5_read_file(stat, sizeof(stat), "/proc/%u/stat", pid), STAT_PARENT));
}

void ev5_proc_describe(u32 pid, ev5_change_handler *handler, void *context)
{
	if (!ev5_proc_is_ours())
		return;
	if (pid)
		return describe_process(pid, handler, context);
	for (DIR *processes = ev5_unless_starved(opendir("/proc")); (pid = next_id(processes));)
		describe_process(pid, handler, context);
}

static void describe_cgroups_in(char *root, ev5_change_handler *handler, void *context)
{
	FTS *tree = ev5_unless_starved(fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL));
	struct stat status;
	FTSENT *entry;

	while (tree && (entry = fts_read(tree)))
		if (entry->fts_info == FTS_D && !stat(entry->fts_path, &status))
			handler(context, &(struct ev5_change){
				.kind = EV5_CHANGE_CGROUP, .inode = status.st_ino,
				.name = entry->fts_level ? entry->fts_path + strlen(root) : "/"
			});
	if (tree)
		fts_close(tree);
}

void ev5_proc_describe_cgroups(ev5_change_handler *handler, void *context)
{
	FILE *mounts = ev5_unless_starved(setmntent("/proc/self/mounts", "re"));
	struct mntent mount;
	char line[BUFSIZ];
	bool found = false;

	while (mounts && !found && getmntent_r(mounts, &mount, line, sizeof(line)))
		found = !strcmp(mount.mnt_type, "cgroup2");
	if (mounts)
		endmntent(mounts);
	if (found)
		describe_cgroups_in(mount.mnt_dir, handler, context);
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
	int last = whole_process ? STAT_CHILDREN_SYSTEM_TIME : STAT_SYSTEM_TIME;
	char stat[STAT_BYTES];
	u64 ticks = 0;

	if (!ev5_proc_is_ours())
		return 0;
	if (whole_process)
		ev5_read_file(stat, sizeof(stat), "/proc/%u/stat", id);
	else
		ev5_read_file(stat, sizeof(stat), "/proc/%u/task/%u/stat", id, id);
	for (int field = STAT_USER_TIME; field <= last; field++)
		ticks += stat_field(stat, field);
	return ticks_in_ns(ticks);
}

u64 ev5_cgroup_ns(const char *directory)
{
	char stat[64];
	const char *value = strchr(ev5_read_file(stat, sizeof(stat), "%s/cpu.stat", directory), ' ');

	return value ? strtoull(value, NULL, 10) * NS_PER_US : 0;
}

/* A zombie still answers to kill(), and so does a leader whose threads live on. */
bool ev5_proc_is_alive(u32 id, bool whole_process)
{
	char status[STATUS_BYTES];

	if (kill((pid_t)id, 0) && errno == ESRCH)
		return false;
	ev5_read_file(status, sizeof(status), "/proc/%u/status", id);
	return !ev5_proc_is_ours() || !strstr(status, "\nState:\tZ") ||
	       (whole_process && !strstr(status, "\nThreads:\t1\n"));
}
