// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the resolver can ask about the running machine. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "producer/client.h"
#include "producer/procfs.h"

#define COMPARED_BYTES	(16U << 10)

static u64 date_of(const struct ev5_producer *producer, u64 time, u64 stamp)
{
	struct ev5_calendar *calendar = &ev5_client_of(producer)->calendar;

	ev5_calendar_note(calendar, ev5_now(), ev5_date());
	return ev5_calendar_date(calendar, time, stamp);
}

/*
 * An overlay may put its layer into the upper half of an inode's number. A file that was
 * written after the mapping is another, which has the old one's path and number.
 */
static bool is_mapped_file(const struct ev5_producer *producer, const struct ev5_binary *binary, const struct ev5_change *map)
{
	return (u32)binary->inode == (u32)map->inode &&
	       !(map->time && binary->modified > date_of(producer, map->time, binary->modified) &&
		 binary->modified <= date_of(producer, ev5_now(), binary->modified));
}

/* Frees @place. */
static struct ev5_binary *try_file(const struct ev5_producer *producer, const struct ev5_change *map, char *place)
{
	struct ev5_binary *binary = ev5_binary_open(place);

	free(place);
	if (binary && is_mapped_file(producer, binary, map))
		return binary;
	ev5_binary_close(binary);
	return NULL;
}

static struct ev5_binary *open_file(const struct ev5_producer *producer, const struct ev5_change *map, const char *path,
				    u32 relative)
{
	struct ev5_binary *binary = try_file(producer, map, ev5_copy(path));
	struct ev5_words own = ev5_words("/proc/%u/root", map->pid);
	struct ev5_words relatives = ev5_words("/proc/%u/root", relative);

	if (binary)
		return binary;
	binary = try_file(producer, map, ev5_format("/proc/%u/map_files/%llx-%llx", map->pid, map->start,
						    map->start + map->size)) ?:
		 try_file(producer, map, ev5_format("/proc/%u/exe", map->pid)) ?:
		 try_file(producer, map, ev5_format("%s%s", own.text, path)) ?:
		 try_file(producer, map, ev5_format("%s%s", relatives.text, path));
	if (binary) {
		/* Its debug file must be found while that root can be reached. */
		free(binary->path);
		binary->path = ev5_copy(path);
		ev5_binary_debug(binary, access(own.text, F_OK) ? relatives.text : own.text);
	}
	return binary;
}

static struct ev5_binary *open_mapped(struct ev5_producer *producer, const struct ev5_change *map,
				      const char *path, u32 relative)
{
	if (*path != '/')
		return ev5_binary_open_vdso();
	return map->inode ? open_file(producer, map, path, relative) : NULL;
}

static int open_jit_folder(struct ev5_producer *producer, u32 *pid)
{
	struct ev5_words path = ev5_words("/proc/%u/root/tmp", *pid);
	struct stat its, ours;

	*pid = ev5_proc_own_pid(*pid);
	if (stat(path.text, &its) || (!stat("/tmp", &ours) && its.st_dev == ours.st_dev && its.st_ino == ours.st_ino))
		return AT_FDCWD;
	return open(path.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Frees @place. */
static int try_jitdump(const struct ev5_change *map, char *place)
{
	int fd = ev5_open_regular(AT_FDCWD, place, 0);
	struct stat status;

	free(place);
	if (fd < 0 || (!fstat(fd, &status) && (u32)status.st_ino == (u32)map->inode))
		return fd;
	close(fd);
	return -1;
}

static int open_jitdump(struct ev5_producer *producer, const struct ev5_change *map)
{
	int fd = try_jitdump(map, ev5_copy(map->name));

	return fd < 0 ? try_jitdump(map, ev5_format("/proc/%u/root%s", map->pid, map->name)) : fd;
}

static bool has_code(u32 pid, u64 start, u64 size, const struct ev5_binary *binary, u64 offset)
{
	u8 theirs[COMPARED_BYTES], files[COMPARED_BYTES];

	for (u64 done = 0; done < size; done += COMPARED_BYTES) {
		ssize_t count = pread(binary->fd, files, ev5_min(size - done, COMPARED_BYTES), (off_t)(offset + done));

		if (count <= 0 || process_vm_readv((pid_t)pid, &(struct iovec){ theirs, count }, 1,
						   &(struct iovec){ (void *)(start + done), count }, 1, 0) != count ||
		    memcmp(theirs, files, count) != 0)
			return false;
	}
	return true;
}

static bool is_gone(u32 pid, u32 tid)
{
	return tgkill((pid_t)pid, (pid_t)tid, 0) && errno == ESRCH;
}

static u64 *map_counters(struct ev5_client *client, u64 bytes)
{
	void *counters;

	if (bytes == client->counter_bytes)
		return client->counters;
	counters = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, client->device.fd, EV5PROF_COUNTERS_OFFSET);
	if (counters == MAP_FAILED) {
		ev5_set_error(false, "cannot map the range counters: %s", strerror(errno));
		return NULL;
	}
	if (client->counters)
		munmap(client->counters, client->counter_bytes);
	client->counters = counters;
	client->counter_bytes = bytes;
	return counters;
}

static u64 *set_ranges(struct ev5_producer *producer, const struct ev5_counted_range *range, u32 flags)
{
	struct ev5_client *client = ev5_client_of(producer);
	struct ev5prof_range ranges[EV5PROF_COUNTERS];
	size_t count = client->sampling.spec_count;
	u64 bytes;

	for (size_t index = 0; index < count; index++)
		ranges[index] = (struct ev5prof_range){
			range->start, range->start + range->size, range->first + index * range->buckets,
			client->sampling.specs[index].source, range->shift, range->pid,
		};
	return ev5_device_ranges(&client->device, flags, ranges, count, &bytes) ? NULL : map_counters(client, bytes);
}

static int upload(struct ev5_producer *producer, const struct ev5prof_rules *rules)
{
	return ioctl(ev5_client_of(producer)->device.fd, EV5PROF_IOC_RULES, rules);
}

static void drain_changes(struct ev5_producer *producer)
{
	ev5_sideband_read(&ev5_client_of(producer)->sideband);
}

static bool holds_change(const struct ev5_producer *producer, u32 pid)
{
	const struct ev5_backlog *backlog = &ev5_client_of(producer)->backlog;

	for (size_t i = backlog->given; i < backlog->changes.count; i++)
		if (!pid || backlog->changes.at[i].pid == pid)
			return true;
	return false;
}

const struct ev5_lookups ev5_client_lookups = {
	ev5_proc_describe, ev5_proc_describe_program, open_mapped, ev5_proc_describe_cgroups, is_gone, open_jit_folder,
	open_jitdump, has_code, date_of, set_ranges, upload, drain_changes, holds_change,
};
