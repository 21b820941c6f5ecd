// SPDX-License-Identifier: GPL-2.0-only
/* From a target to where perf is to count, which knows threads and no processes. */
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "producer/procfs.h"
#include "stat/stat.h"

struct census {
	struct ev5_scope *scope;
	/* From each process to one more than its parent. */
	struct ev5_map parents;
	struct ev5_map named;
	struct ev5_map listed;
};

static void add_task(struct census *census, u32 tid)
{
	if (!(*ev5_map_at(&census->listed, tid, 0))++)
		*ev5_push(&census->scope->tasks) = tid;
}

static void add_threads(struct census *census, u32 pid)
{
	glob_t threads;

	if (glob(ev5_words("/proc/%u/task/*", pid).text, GLOB_NOSORT, NULL, &threads))
		return;
	for (size_t i = 0; i < threads.gl_pathc; i++)
		add_task(census, strtoul(basename(threads.gl_pathv[i]), NULL, 10));
	globfree(&threads);
}

static void note_parent(void *context, u32 pid, u32 parent)
{
	*ev5_map_at(context, pid, 0) = parent + 1ULL;
}

/* We and our command are left out. Ids that were reused during the reading of /proc could form a circle. */
static bool descends_from_named(const struct census *census, u64 pid)
{
	for (size_t steps = census->parents.count; pid && pid != (u64)getpid() && steps; steps--) {
		if (ev5_map_get(&census->named, pid, 0))
			return true;
		pid = (ev5_map_get(&census->parents, pid, 0) ?: 1) - 1;
	}
	return false;
}

static void list_tasks(struct ev5_scope *scope, const struct ev5_target *target)
{
	struct census census = { scope };

	ev5_each(id, &target->ids) {
		if (target->kind == EV5_TARGET_THREADS)
			add_task(&census, *id);
		else
			*ev5_map_at(&census.named, ev5_proc_pid_of(*id) ?: *id, 0) = true;
	}
	if (census.named.count)
		ev5_proc_each_parent(note_parent, &census.parents);
	ev5_each_slot(process, &census.parents)
		if (process->value && descends_from_named(&census, process->a))
			add_threads(&census, process->a);
	ev5_map_free(&census.parents);
	ev5_map_free(&census.named);
	ev5_map_free(&census.listed);
}

static int open_cgroup(struct ev5_scope *scope, const char *folder)
{
	struct statfs system;

	scope->cgroup_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	scope->has_cgroup = scope->cgroup_fd >= 0;
	if (!scope->has_cgroup)
		return ev5_fail("cannot open the cgroup %s: %s; name a directory in /sys/fs/cgroup", folder, strerror(errno));
	if (fstatfs(scope->cgroup_fd, &system) || (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC))
		return ev5_fail("%s is no cgroup: name a directory in /sys/fs/cgroup", folder);
	return 0;
}

int open_scope(struct ev5_scope *scope, const struct ev5_recording *request, const struct ev5_cpus *online)
{
	const struct ev5_target *target = &request->target;
	bool of_processes = target->kind == EV5_TARGET_PROCESSES;

	*scope = (struct ev5_scope){ .cpus = request->sampling.cpus };
	if (!target->ids.count) {
		scope->cpus = scope->cpus ?: online;
		return target->cgroup ? open_cgroup(scope, target->cgroup) : 0;
	}
	ev5_each(id, &target->ids)
		if (!*id || !ev5_proc_is_alive(*id, of_processes))
			return ev5_fail("there is no %s %u", of_processes ? "process" : "thread", *id);
	list_tasks(scope, target);
	return scope->tasks.count ? 0 : ev5_fail("/proc shows no thread of the target: mount it for this PID namespace, or name threads with -t");
}

bool scope_has_grown(const struct ev5_scope *scope, const struct ev5_recording *request)
{
	struct ev5_scope now = {};
	struct ev5_map before = {};
	bool has_grown = false;

	ev5_each(task, &scope->tasks)
		*ev5_map_at(&before, *task, 0) = true;
	list_tasks(&now, &request->target);
	ev5_each(task, &now.tasks)
		has_grown |= !ev5_map_get(&before, *task, 0);
	ev5_map_free(&before);
	close_scope(&now);
	return has_grown;
}

void close_scope(struct ev5_scope *scope)
{
	if (scope->has_cgroup)
		close(scope->cgroup_fd);
	free(scope->tasks.at);
	*scope = (struct ev5_scope){};
}
