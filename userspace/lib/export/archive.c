// SPDX-License-Identifier: LGPL-2.1-or-later
/* A profile, with each file that its lines, inlined frames and listings are made from. */
#include <sys/mman.h>
#include <unistd.h>

#include "export/export.h"
#include "profile/file.h"

#define MAX_FUNCTION_BYTES	(4U << 20)

static int add_profile(struct ev5_view *view, FILE *out)
{
	struct ev5_profile *profile = &view->profile;
	int fd = memfd_create("profile", MFD_CLOEXEC), err;
	struct ev5_writer *writer;

	if (fd < 0)
		return ev5_fail("cannot make a file in memory: %s", strerror(errno));
	for (u32 source = 1; source <= view->sources; source++)
		ev5_source_at(profile, source)->flags |= ev5_view_has_one_interval(view, source) ? 0 : EV5_SOURCE_UNEVEN;
	writer = ev5_writer_open_fd(fd, "the archive's profile", profile);
	if (writer)
		ev5_writer_take_buckets(writer, EV5_OWN_TIMES);
	err = writer ? ev5_writer_flush(writer) : -1;
	if (writer && ev5_writer_close(writer))
		err = -1;
	if (!err)
		ev5_archive_add(out, EV5_ARCHIVED_PROFILE, fd);
	close(fd);
	return err;
}

/* Whatever is opened here goes into the archive by itself. */
static void visit_sources(struct ev5_binary *binary, const struct ev5_symbol *symbol, u64 address, struct ev5_strings *seen)
{
	u64 end = symbol->object ? symbol->address + ev5_min(symbol->size, MAX_FUNCTION_BYTES) : address + 1;
	struct ev5_source_line line;

	for (address = symbol->object ? symbol->address : address; address < end; address = ev5_max(line.until, address + 1)) {
		size_t count = seen->texts.count;
		char *path;
		int fd;

		ev5_binary_line(binary, address, &line);
		path = line.file ? ev5_source_path(&line) : NULL;
		fd = path && ev5_intern(seen, path) > count ? ev5_source_open(binary, path) : -1;
		if (fd >= 0)
			close(fd);
		free(path);
	}
}

/* Only a function that has samples of its own can be listed. */
static bool *find_sampled(const struct ev5_profile *profile)
{
	bool *is_sampled = ev5_alloc(ev5_rows(profile, EV5_LOCATIONS), sizeof(*is_sampled));

	for (size_t id = 1; id < ev5_rows(profile, EV5_LOCATIONS); id++)
		is_sampled[id] = ev5_location_at(profile, id)->kind == EV5_AT_SYSCALL;
	ev5_each(bucket, &profile->buckets)
		is_sampled[ev5_node_at(profile, bucket->node)->location] = true;
	return is_sampled;
}

static void visit_locations(struct ev5_view *view, const bool *is_sampled, bool with_sources)
{
	struct ev5_profile *profile = &view->profile;
	struct ev5_strings sources = {};
	struct ev5_map functions = {};
	struct ev5_source_line line;

	for (size_t id = 1; id < ev5_rows(profile, EV5_LOCATIONS); id++) {
		struct ev5_binary *binary;

		ev5_progress("archiving", id, ev5_rows(profile, EV5_LOCATIONS));
		ev5_view_line(view, id, &line);
		binary = ev5_images_binary(&view->images, ev5_location_at(profile, id)->object);
		if (binary && with_sources && is_sampled[id] && !(*ev5_map_at(&functions, view->symbols[id], view->symbols[id] ? 0 : id))++)
			visit_sources(binary, ev5_symbol_at(profile, view->symbols[id]), ev5_view_address(view, id), &sources);
	}
	ev5_progress_end();
	ev5_strings_free(&sources);
	ev5_map_free(&functions);
}

int ev5_export_archive(struct ev5_view *view, FILE *out, bool with_sources)
{
	bool *is_sampled = find_sampled(&view->profile);
	int err = add_profile(view, out);

	view->images.finder.keeper = out;
	for (size_t id = 1; id < ev5_rows(&view->profile, EV5_OBJECTS); id++) {
		ev5_images_put_away(&view->images, id);
		ev5_image_of(&view->images, id)->sought = false;
	}
	if (!err)
		visit_locations(view, is_sampled, with_sources);
	view->images.finder.keeper = NULL;
	ev5_archive_end(out);
	free(is_sampled);
	return err;
}
