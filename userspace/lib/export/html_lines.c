// SPDX-License-Identifier: LGPL-2.1-or-later
/* The source lines that the page shows, with their text. */
#include "export/html.h"

/* These two bound the time of an export, and what lines add to the page. */
#define MAX_LOCATIONS	20000
#define MAX_TEXT_BYTES	160

struct hot_location {
	u32 id;
	u32 object;
	u64 offset;
	u64 samples;
};

struct line {
	u32 id;
	/* One of the paths. */
	u32 file;
	u32 number;
	u32 object;
};

struct lines {
	struct ev5_view *view;
	DECLARE_ARRAY(struct hot_location) hot;
	struct ev5_strings paths;
	DECLARE_ARRAY(struct line) all;
	struct ev5_map ids;
};

static int hottest_first(const void *left, const void *right)
{
	const struct hot_location *a = left, *b = right;

	return ev5_compare(b->samples, a->samples) ?: ev5_compare(a->id, b->id);
}

static int by_place(const void *left, const void *right)
{
	const struct hot_location *a = left, *b = right;

	return ev5_compare(a->object, b->object) ?: ev5_compare(a->offset, b->offset) ?: ev5_compare(a->id, b->id);
}

static int by_file_and_number(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return ev5_compare(a->file, b->file) ?: ev5_compare(a->number, b->number);
}

/* A call counts the samples of all that it calls. They end in an order that opens each object once. */
static void find_hot_locations(struct lines *lines)
{
	const struct ev5_profile *profile = &lines->view->profile;
	u64 *of_node = ev5_alloc(ev5_rows(profile, EV5_NODES), sizeof(u64));
	u64 *of_location = ev5_alloc(ev5_rows(profile, EV5_LOCATIONS), sizeof(u64));

	ev5_each(bucket, &profile->buckets)
		of_node[bucket->node] += bucket->samples;
	for (size_t id = ev5_rows(profile, EV5_NODES); --id;) {
		of_node[ev5_node_at(profile, id)->caller] += of_node[id];
		of_location[ev5_node_at(profile, id)->location] += of_node[id];
	}
	for (size_t id = 1; id < ev5_rows(profile, EV5_LOCATIONS); id++) {
		const struct ev5_location *location = ev5_location_at(profile, id);

		if (of_location[id])
			*ev5_push(&lines->hot) = (struct hot_location){ id, location->object, location->offset, of_location[id] };
	}
	ev5_sort(&lines->hot, hottest_first);
	lines->hot.count = ev5_min(lines->hot.count, MAX_LOCATIONS);
	ev5_sort(&lines->hot, by_place);
	free(of_location);
	free(of_node);
}

/* Nobody asked for lines, so a binary that is not at hand is not worth a note. */
static struct ev5_page_line look_up(struct lines *lines, const struct hot_location *location)
{
	struct ev5_view *view = lines->view;
	u32 function = ev5_view_function_at(view, location->id), file;
	struct ev5_source_line line;
	char *path;
	u64 *id;

	if (!ev5_images_binary(&view->images, location->object) && !ev5_map_get(&view->jit_lines, location->id, 0))
		return (struct ev5_page_line){};
	ev5_view_line(view, location->id, &line);
	if (!line.file || !*line.file || !line.line)
		return (struct ev5_page_line){};
	path = ev5_source_path(&line);
	file = ev5_intern(&lines->paths, path);
	free(path);
	id = ev5_map_at(&lines->ids, function, (u64)file << 32 | line.line);
	if (!*id) {
		*id = lines->all.count + 1;
		*ev5_push(&lines->all) = (struct line){ *id - 1, file, line.line, location->object };
	}
	return (struct ev5_page_line){ function, *id };
}

/* Describes the file in @json. A server is not asked, since it would be for hundreds of files. */
static FILE *open_source(struct lines *lines, const struct line *line, struct json_object *json)
{
	struct ev5_images *images = &lines->view->images;
	struct ev5_binary *binary = ev5_images_binary(images, line->object);
	const char *path = ev5_string(&lines->paths, line->file);
	bool may_fetch = images->finder.may_fetch;
	FILE *file;
	int fd;

	images->finder.may_fetch = false;
	fd = binary ? ev5_source_open(binary, path) : -1;
	images->finder.may_fetch = may_fetch;
	file = fd < 0 ? NULL : ev5_allocated(fdopen(fd, "r"));
	ev5_json_text(json, "path", path);
	ev5_json_flag(json, "isRead", file);
	ev5_json_flag(json, "isNewer", file && ev5_modified_ns(fd) > binary->modified);
	return file;
}

/* Without its indentation, and cut between two characters. */
static void read_line(FILE *file, char text[MAX_TEXT_BYTES + 1])
{
	size_t length = 0;
	int byte;

	while ((byte = getc_unlocked(file)) != EOF && byte != '\n')
		if (length <= MAX_TEXT_BYTES && byte != '\r' && (length || (byte != ' ' && byte != '\t')))
			text[length++] = (char)(byte == '\t' ? ' ' : byte);
	if (length > MAX_TEXT_BYTES)
		for (length--; length && (text[length] & 0xc0) == 0x80;)
			length--;
	text[length] = '\0';
}

/* Each file is read once, and only as far as its last line that has samples. */
static void describe_lines(struct lines *lines, struct json_object *json)
{
	struct json_object *files = ev5_json_array(json, "files"), *all = ev5_json_array(json, "lines");
	char text[MAX_TEXT_BYTES + 1];
	FILE *file = NULL;
	u32 number = 0;

	ev5_sort(&lines->all, by_file_and_number);
	ev5_each(line, &lines->all) {
		struct json_object *item = ev5_allocated(json_object_new_array_ext(3));

		if (line == lines->all.at || line->file != line[-1].file) {
			if (file)
				fclose(file);
			file = open_source(lines, line, ev5_json_item(files));
			number = 0;
		}
		for (; file && number < line->number && !feof(file) && !ferror(file); number++)
			read_line(file, text);
		ev5_json_count(item, NULL, line->file - 1);
		ev5_json_count(item, NULL, line->number);
		ev5_json_text(item, NULL, number == line->number ? text : "");
		json_object_array_put_idx(all, line->id, item);
	}
	if (file)
		fclose(file);
}

struct ev5_page_line *ev5_page_lines(struct ev5_view *view, struct json_object *json)
{
	struct ev5_page_line *of_location = ev5_alloc(ev5_rows(&view->profile, EV5_LOCATIONS), sizeof(*of_location));
	struct lines lines = { view };

	find_hot_locations(&lines);
	ev5_each(location, &lines.hot) {
		ev5_progress("finding lines", location - lines.hot.at, lines.hot.count);
		of_location[location->id] = look_up(&lines, location);
	}
	ev5_progress_end();
	describe_lines(&lines, json);
	free(lines.hot.at);
	free(lines.all.at);
	ev5_map_free(&lines.ids);
	ev5_strings_free(&lines.paths);
	return of_location;
}
