// SPDX-License-Identifier: LGPL-2.1-or-later
/* Sets the module's filter, and has the resolver look up the processes that it lets through. */
#include <fcntl.h>
#include <unistd.h>

#include "producer/client.h"
#include "producer/procfs.h"

/* A family that forks all the time always has new members, which the module follows itself. */
#define MAX_FAMILY_SCANS	3

struct kin {
	u32 pid;
	u32 parent;
};

struct family {
	DECLARE_ARRAY(struct kin) everyone;
	struct ev5_map members;
};

static void list_process(void *context, u32 pid, u32 parent)
{
	struct family *family = context;

	*ev5_push(&family->everyone) = (struct kin){ pid, parent };
}

static void attach_descendant(struct ev5_client *client, u32 pid)
{
	if (!ev5_device_target(&client->device, EV5PROF_TARGET_PROCESS, 0, pid))
		ev5_client_tell(client, EV5_CHANGE_FOUND, pid);
	else if (errno != ESRCH)
		ev5_producer_note(&client->producer, "a descendant is left out: %s", ev5_error());
}

/* Returns whether there were new ones. The recorder and its command may be among them, and are left out. */
static bool attach_children(struct family *family, struct ev5_client *client)
{
	bool any = false;

	ev5_each(kin, &family->everyone) {
		if (kin->pid == (u32)getpid() || ev5_map_get(&family->members, kin->pid, 0) ||
		    !ev5_map_get(&family->members, kin->parent, 0))
			continue;
		*ev5_map_at(&family->members, kin->pid, 0) = true;
		attach_descendant(client, kin->pid);
		any = true;
	}
	return any;
}

/*
 * The module follows a member's forks. A child that is no member yet can still fork unseen,
 * so /proc is read again while that finds more.
 */
static void attach_descendants(const struct ev5_target *target, struct ev5_client *client)
{
	struct family family = {};
	bool grown = true;

	ev5_each(id, &target->ids)
		*ev5_map_at(&family.members, ev5_proc_pid_of(*id) ?: *id, 0) = true;
	for (int scan = 0; grown && scan < MAX_FAMILY_SCANS; scan++) {
		family.everyone.count = 0;
		ev5_proc_each_parent(list_process, &family);
		for (grown = false; attach_children(&family, client);)
			grown = true;
	}
	free(family.everyone.at);
	ev5_map_free(&family.members);
}

static int attach_ids(const struct ev5_target *target, struct ev5_client *client)
{
	u32 kind = target->kind == EV5_TARGET_THREADS ? EV5PROF_TARGET_THREAD :
							EV5PROF_TARGET_PROCESS;

	ev5_each(id, &target->ids) {
		if (ev5_device_target(&client->device, kind, 0, *id))
			return -1;
		ev5_client_tell(client, EV5_CHANGE_FOUND, ev5_proc_pid_of(*id) ?: *id);
	}
	if (target->kind == EV5_TARGET_PROCESSES && !target->spares_children)
		attach_descendants(target, client);
	return 0;
}

static int attach_cgroup(struct ev5_client *client, const char *directory)
{
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return ev5_fail("cannot open the cgroup %s: %s; name a directory in /sys/fs/cgroup",
				directory, strerror(errno));
	err = ev5_device_target(&client->device, EV5PROF_TARGET_CGROUP, 0, fd);
	close(fd);
	return err;
}

struct ev5_words ev5_target_words(const struct ev5_target *target, const struct ev5_cpus *cpus)
{
	static const char *const kinds[] = {
		[EV5_TARGET_COMMAND] = "the command and its children",
		[EV5_TARGET_ALL] = "all processes",
		[EV5_TARGET_PROCESSES] = "process",
		[EV5_TARGET_THREADS] = "thread",
		[EV5_TARGET_CGROUP] = "cgroup ",
	};
	struct ev5_words words = ev5_words("%s%s", kinds[target->kind], target->cgroup ?: "");

	ev5_each(id, &target->ids)
		words = ev5_words("%s%s%u", words.text, id == target->ids.at ? " " : ",", *id);
	return cpus ? ev5_words("%s, on CPU %s", words.text, ev5_cpus_words(cpus).text) : words;
}

bool ev5_target_has_ended(const struct ev5_target *target)
{
	ev5_each(id, &target->ids)
		if (ev5_proc_is_alive(*id, target->kind == EV5_TARGET_PROCESSES))
			return false;
	return target->ids.count;
}

int ev5_client_attach(struct ev5_producer *producer)
{
	struct ev5_client *client = ev5_client_of(producer);
	const struct ev5_target *target = &client->target;

	ev5_profile_set_text(&producer->head, EV5_FACT_TARGET, ev5_target_words(target, client->sampling.cpus).text);
	if (target->kind == EV5_TARGET_COMMAND) {
		ev5_client_tell(client, EV5_CHANGE_BORN, target->command);
		return ev5_device_target(&client->device, EV5PROF_TARGET_PROCESS, EV5PROF_TARGET_AT_EXEC, target->command);
	}
	if (!ev5_proc_is_ours())
		ev5_producer_note(producer, "/proc is another PID namespace's, so processes that are already running stay unnamed");
	if (target->ids.count)
		return attach_ids(target, client);
	if (target->cgroup && attach_cgroup(client, target->cgroup))
		return -1;
	ev5_client_tell(client, EV5_CHANGE_FOUND, 0);
	return 0;
}
