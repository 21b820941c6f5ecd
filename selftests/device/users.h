/* SPDX-License-Identifier: GPL-2.0-only */
/* Unprivileged members of the device's group. Their ids belong to no account. */
#ifndef USERS_H
#define USERS_H

#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "client.h"

#define DEVICE_GROUP	61000
#define ALICE		61001
#define BOB		61002

/* In a child, where the harness's assertions are out of reach. */
#define MUST(condition)								\
	do {									\
		if (!(condition)) {						\
			dprintf(2, "# %s:%d: %s: %m\n", __FILE__, __LINE__, #condition); \
			abort();						\
		}								\
	} while (0)

/* As the udev rule does. It lasts until the module is unloaded. */
static inline int load_for_group(const char *parameters)
{
	return load(parameters) ?: chown(EV5PROF_DEVICE, 0, DEVICE_GROUP) ?:
	       chmod(EV5PROF_DEVICE, 0660);
}

/* Like a program that the user started, which is dumpable. */
static inline void become(uid_t user)
{
	MUST(!setgroups(1, &(gid_t){ DEVICE_GROUP }));
	MUST(!setresgid(user, user, user) && !setresuid(user, user, user));
	MUST(!prctl(PR_SET_DUMPABLE, 1));
}

static inline void keep_capabilities(__u64 mask)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[] = { { mask, mask }, { mask >> 32, mask >> 32 } };

	MUST(!syscall(SYS_capset, &header, sets));
}

/* With every capability there. */
static inline void become_root_of_a_namespace(uid_t user)
{
	char ids[32];

	become(user);
	sprintf(ids, "0 %u 1", user);
	MUST(!unshare(CLONE_NEWUSER) && write_file("/proc/self/uid_map", ids) && !geteuid());
}

/* Has a child open the device after @change. Returns the file, or minus an errno. */
static inline int open_after(void (*change)(uid_t), uid_t user)
{
	int *shared = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			   -1, 0);
	pid_t child = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
	int status, fd;

	if (!child) {
		change(user);
		fd = open_device();
		*shared = fd < 0 ? -errno : fd;
		_exit(0);
	}
	MUST(waitpid(child, &status, 0) == child && !status);
	fd = *shared;
	munmap(shared, sizeof(int));
	return fd;
}

static inline int open_as(uid_t user)
{
	return open_after(become, user);
}

static inline void end_process(pid_t pid)
{
	if (pid > 0 && !kill(pid, SIGKILL))
		waitpid(pid, NULL, 0);
}

#endif
