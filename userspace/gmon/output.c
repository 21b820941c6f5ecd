// SPDX-License-Identifier: LGPL-2.1-or-later
/* Names and writes the files. The buffers are static, since a handler's stack may be small. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "guard.h"
#include "output.h"
#include "profile/gmon_symbols.h"

static struct sink {
	int fd;
	int err;
	size_t used;
	char bytes[64 << 10];
} sink;

static char path[PATH_MAX], list_path[PATH_MAX];

static void flush(void)
{
	sink.err = sink.err ?: write_all(sink.fd, sink.bytes, sink.used);
	sink.used = 0;
}

static void put(void *unused, const void *bytes, size_t size)
{
	if (sink.used + size > sizeof(sink.bytes))
		flush();
	memcpy(sink.bytes + sink.used, bytes, size);
	sink.used += size;
}

/*
 * STEM[-thread-TID][-LIBRARY]SUFFIX, so that the usual "gmon.out.*" and "PREFIX.*"
 * match only files that gprof can sum.
 */
static int name_file(char *name, const struct settings *settings, const struct object *object,
		     u32 thread, const char *suffix)
{
	const char *directory = *settings->prefix == '/' ? "" : settings->directory;
	bool is_library = object != objects;
	struct ev5_words none = {};
	int length;

	length = snprintf(name, PATH_MAX, "%s%s%s%s%s%s%s%s", directory, *directory ? "/" : "",
			  *settings->prefix ? settings->prefix : "gmon",
			  (thread ? ev5_words("-thread-%u", thread) : none).text,
			  is_library ? "-" : "", is_library ? basename(object->path) : "",
			  (object->namesakes ? ev5_words("-%u", object->namesakes + 1) : none).text, suffix);
	return length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static int open_sink(const char *name)
{
	sink.fd = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
	sink.err = 0;
	return sink.fd < 0 ? -errno : 0;
}

static int close_sink(void)
{
	flush();
	return close(sink.fd) ? -errno : sink.err;
}

static bool is_the_runtime(const struct object *object)
{
	return object != objects && (uintptr_t)put - object->bias - object->start < object->end - object->start;
}

/* Only where gprof would give some of the time a wrong name without the list. */
static void write_symbols(const struct ev5_gmon_file *file, const struct object *object,
			  const struct ev5_gmon_histogram *histogram)
{
	int fd = open(object == objects ? "/proc/self/exe" : object->path, O_RDONLY | O_CLOEXEC);
	struct ev5_gmon_symbols symbols;
	const char *dropped;
	int err;

	if (fd < 0)
		return;
	ev5_gmon_symbols_open(&symbols, fd);
	close(fd);
	dropped = ev5_gmon_dropped_name(&symbols, histogram);
	err = dropped ? open_sink(list_path) : 0;
	if (dropped && !err) {
		ev5_gmon_put_symbols(file, &symbols);
		err = close_sink();
	}
	if (err)
		say("cannot write %s, which gprof needs to name %.100s: %s", list_path, dropped, strerror(-err));
	else if (dropped && !is_the_runtime(object))
		say("gprof leaves out names such as %.100s; run it as 'gprof -S %s %s %s'", dropped, list_path,
		    object == objects ? program_invocation_name : object->path, path);
	ev5_gmon_symbols_close(&symbols);
}

static int write_counts(const struct ev5_gmon_file *file, const struct ev5_gmon_histogram *histogram,
			const struct sheet *sheet)
{
	int err = open_sink(path);

	if (err)
		return err;
	ev5_gmon_put_header(file);
	if (!ev5_gmon_put_histogram(file, histogram))
		say("%s: an address has more hits than gprof can add up; try a longer EV5PROF_GMON_INTERVAL",
		    path);
	ev5_each_slot(slot, &sheet->arcs)
		ev5_gmon_put_arc(file, slot->a, slot->b, slot->value);
	return close_sink();
}

static int write_sheet(const struct ev5_gmon_file *file, const struct object *object,
		       const struct sheet *sheet)
{
	struct ev5_gmon_histogram histogram = object_layout(object);
	size_t size = histogram.bins * sizeof(*histogram.samples);
	int err;

	histogram.sparse = sheet->thread;
	histogram.samples = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (histogram.samples == MAP_FAILED)
		return -errno;
	ev5_each_slot(slot, &sheet->samples)
		if (slot->value)
			*ev5_gmon_bin(&histogram, slot->a) += slot->value;
	err = write_counts(file, &histogram, sheet);
	if (!err && !sheet->thread && sheet->samples.count)
		write_symbols(file, object, &histogram);
	munmap(histogram.samples, size);
	return err;
}

/* Whoever reads the file later did not see the messages, so the unit repeats them. */
static struct ev5_gmon_unit unit_of(const struct sampler *sampler)
{
	struct ev5_gmon_unit unit = ev5_gmon_unit(sampler->period, sampler->flags & EV5PROF_GMON_TIME,
						  sampler->flags & EV5PROF_GMON_SYNTHETIC ? "synthetic" : NULL);
	size_t length = strlen(unit.name);

	if (sampler->flags & EV5PROF_GMON_PARTIAL)
		snprintf(unit.name + length, sizeof(unit.name) - length, "%s",
			 length + strlen(" (part)") < sizeof(unit.name) ? " (part)" : "(p)");
	return unit;
}

int output_write(const struct settings *settings, const struct sampler *sampler, bool is_child)
{
	struct ev5_gmon_file file = { put, NULL, sizeof(void *), unit_of(sampler) };
	struct ev5_words suffix = ev5_words("%s%s", *settings->prefix ? "" : ".out",
					    *settings->prefix || is_child ? ev5_words(".%d", getpid()).text : "");
	static const struct sheet empty;
	int first_err = 0;

	for_each_object(object) {
		const struct sheet *sheet = object->sheets ?: object == objects ? &empty : NULL;

		for (; sheet; sheet = sheet->next) {
			int err = name_file(path, settings, object, sheet->thread, suffix.text) ?:
				  name_file(list_path, settings, object, 0, "-symbols.txt") ?:
				  write_sheet(&file, object, sheet);

			if (err && !first_err)
				say("cannot write %s: %s; choose another place with EV5PROF_GMON_DIR",
				    path, strerror(-err));
			first_err = first_err ?: err;
		}
	}
	return first_err;
}
