// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the files and the kernel that perf.data speaks of, and uses each only if it is the one that ran. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "producer/perf_reader.h"

#define RUNNING_KALLSYMS	"/proc/kallsyms"

/* Unless perf has noted its clock, the last sample is taken to be as late as the file's date. */
static u64 date_of(const struct ev5_producer *producer, u64 time, u64 stamp)
{
	const struct ev5_perf_reader *reader = ev5_perf_reader_of(producer);

	time = ev5_max(time, reader->told_first);
	if (reader->date_offset && time)
		return time + reader->date_offset;
	return (reader->file_date ?: ev5_date()) - (reader->told_last - ev5_min(time, reader->told_last));
}

static bool ran_here(const struct ev5_perf_reader *reader)
{
	struct utsname system = {};

	uname(&system);
	return *reader->host.text ? !strcmp(reader->host.text, system.nodename) : reader->ran_this_kernel;
}

/* perf reads the build ids when it ends, by which time a program that it saw may have been built anew. */
char *ev5_perf_mapped_build_id(struct ev5_perf_reader *reader, const struct ev5_change *map)
{
	char *build_id = ev5_perf_build_id(reader, map->name);
	struct stat status;
	u64 modified;

	if (!build_id || !reader->told_last || !ran_here(reader) || stat(map->name, &status))
		return build_id;
	modified = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
	return modified > date_of(&reader->producer, map->time, 0) && modified <= reader->file_date ? NULL : build_id;
}

static bool is_mapped_file(const struct ev5_perf_reader *reader, const struct ev5_binary *binary, const struct ev5_change *map)
{
	/* perf keeps only so much of a longer id. */
	if (map->build_id)
		return !strncmp(binary->build_id, map->build_id, 2UL * EV5_PERF_BUILD_ID_BYTES);
	if (*map->name != '/')
		return reader->ran_this_kernel;
	return (!map->inode || (ran_here(reader) && (u32)binary->inode == (u32)map->inode)) &&
	       binary->modified <= date_of(&reader->producer, map->time, 0);
}

static struct ev5_binary *open_mapped(struct ev5_producer *producer, const struct ev5_change *map, const char *path,
				      u32 relative)
{
	struct ev5_binary *binary = *path == '/' ? ev5_binary_open(path) : ev5_binary_open_vdso();

	if (binary && is_mapped_file(ev5_perf_reader_of(producer), binary, map))
		return binary;
	ev5_binary_close(binary);
	return map->build_id ? ev5_perf_cached_binary(map->build_id) : NULL;
}

static int open_jit_folder(struct ev5_producer *producer, u32 *pid)
{
	return ran_here(ev5_perf_reader_of(producer)) ? AT_FDCWD : -1;
}

static int open_jitdump(struct ev5_producer *producer, const struct ev5_change *map)
{
	const struct ev5_perf_reader *reader = ev5_perf_reader_of(producer);
	int fd = ran_here(reader) ? ev5_open_regular(AT_FDCWD, map->name, 0) : -1;
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && (!map->inode || (u32)status.st_ino == (u32)map->inode)))
		return fd;
	close(fd);
	return -1;
}

const struct ev5_lookups ev5_perf_lookups = {
	.open_mapped = open_mapped, .open_jit_folder = open_jit_folder, .open_jitdump = open_jitdump, .date_of = date_of,
};

/* Without a build id, the length of its code to the byte tells a kernel. perf ends that at either symbol. */
static bool is_running_kernel(const struct ev5_change *map, const char *build_id, u64 running_start)
{
	char running[EV5_BUILD_ID_TEXT];

	if (build_id) {
		ev5_running_build_id(running);
		return !strcmp(running, build_id);
	}
	return running_start && (ev5_kallsyms_find(RUNNING_KALLSYMS, "_etext") - running_start == map->size ||
				 ev5_kallsyms_find(RUNNING_KALLSYMS, "_edata") - running_start == map->size);
}

/* The mapping's name ends in a symbol, and its offset is where that was. Each boot moves all by one distance. */
static void take_kernel(struct ev5_perf_reader *reader, const struct ev5_change *map)
{
	const char *build_id = map->build_id ?: ev5_perf_build_id(reader, EV5_PERF_KERNEL);
	const char *symbol = map->name + strlen(EV5_PERF_KERNEL);
	struct ev5_kernel *kernel = &reader->producer.kernel;
	u64 start = ev5_kallsyms_find(RUNNING_KALLSYMS, symbol);

	reader->ran_this_kernel = is_running_kernel(map, build_id, start);
	snprintf(kernel->boot_id, sizeof(kernel->boot_id), "%s at %llx", build_id ?: reader->release.text, map->offset);
	if (reader->ran_this_kernel && start) {
		kernel->kallsyms = ev5_copy(RUNNING_KALLSYMS);
	} else if (build_id) {
		kernel->kallsyms = ev5_perf_cache_path(build_id, "kallsyms");
		start = ev5_kallsyms_find(kernel->kallsyms, symbol);
	}
	if (!start || !map->offset) {
		free(kernel->kallsyms);
		kernel->kallsyms = NULL;
	}
	kernel->shift = start - map->offset;
	if (kernel->kallsyms && !kernel->shift && !strcmp(kernel->kallsyms, RUNNING_KALLSYMS))
		snprintf(kernel->boot_id, sizeof(kernel->boot_id), "%s", ev5_boot_id());
}

/* perf names a module by its file, or else in brackets. */
static void take_module(struct ev5_perf_reader *reader, const struct ev5_change *map)
{
	const char *name = basename(map->name) + (*map->name == '[');
	struct ev5_words line = ev5_words("%.*s %llu 0 - Live %llx\n", (int)ev5_min(strcspn(name, ".] "), 63), name,
					  map->size, map->start);

	for (char *dash = line.text; *dash != ' '; dash++)
		*dash = (char)(*dash == '-' ? '_' : *dash);
	ev5_bytes_add(&reader->modules, line.text, strlen(line.text));
}

void ev5_perf_take_kernel_map(struct ev5_perf_reader *reader, const struct ev5_change *map)
{
	if (strncmp(map->name, EV5_PERF_KERNEL, strlen(EV5_PERF_KERNEL)) != 0)
		take_module(reader, map);
	else if (!*reader->producer.kernel.boot_id)
		take_kernel(reader, map);
}
