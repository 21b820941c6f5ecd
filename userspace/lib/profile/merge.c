// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the files of a merge, puts them on one time line, and adds them one at a time. */
#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "profile/file.h"
#include "profile/merger.h"

/* A date is cut to whole seconds, and is read a moment after the clock. */
#define DATE_SLACK_NS	(2 * NS_PER_S)

struct input {
	char *path;
	/* Its collector may remove it at any time. */
	bool in_series;
	u64 start_ns;
};

struct inputs {
	struct input *at;
	size_t count;
	size_t capacity;
};

/* For each host, what to add to its monotonic clock to get the date. Valid when zeroed. */
struct clocks {
	struct ev5_strings hosts;
	struct ev5_map offsets;
};

static int is_in_series(const struct dirent *entry)
{
	return !fnmatch("*" EV5_SERIES_TIME EV5_SERIES_SUFFIX, entry->d_name, FNM_PERIOD);
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

/* Asked to keep a copy of the kernel, or to use threads, perf makes a folder of its file. */
static bool list_perf_folder(struct inputs *files, const char *folder)
{
	char *path = ev5_format("%s/data", folder);
	struct stat status;
	bool has_data = !stat(path, &status) && S_ISREG(status.st_mode);

	if (has_data)
		*ev5_push(files) = (struct input){ path };
	else
		free(path);
	return has_data;
}

static int list_series(struct inputs *files, const char *folder)
{
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	struct dirent **entries;
	int count = scandir(folder, &entries, is_in_series, compare_names);

	if (count < 0)
		return ev5_fail("cannot read %s: %s", folder, strerror(errno));
	for (int i = 0; i < count; i++) {
		*ev5_push(files) = (struct input){
			ev5_format("%s%s%s", folder, slash, entries[i]->d_name), true
		};
		free(entries[i]);
	}
	free(entries);
	return count || list_perf_folder(files, folder) ? 0 : ev5_fail_as(EV5_NO_SERIES, "the folder %s has no files",
				       folder);
}

static int list_files(struct inputs *files, const struct ev5_inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++) {
		const char *path = inputs->paths[i];
		struct stat status;

		if (!strcmp(path, "-") || stat(path, &status) || !S_ISDIR(status.st_mode))
			*ev5_push(files) = (struct input){ ev5_copy(path) };
		else if (list_series(files, path))
			return -1;
	}
	return 0;
}

/* The files of one boot are placed by its clock, which is finer than their dates. */
static u64 start_of(struct clocks *clocks, const struct ev5_profile *profile)
{
	const char *host = ev5_text(profile, ev5_profile_fact(profile, EV5_FACT_HOST)->text);
	u64 date = ev5_profile_fact(profile, EV5_FACT_DATE)->number * NS_PER_S;
	u64 clock = ev5_profile_fact(profile, EV5_FACT_CLOCK_START)->number;
	u64 *offset = ev5_map_at(&clocks->offsets, ev5_intern(&clocks->hosts, host), 0);

	if (!*offset || !clock || clock + *offset - date + DATE_SLACK_NS > 2 * DATE_SLACK_NS)
		*offset = date - clock ?: 1;
	return clock + *offset;
}

static void free_clocks(struct clocks *clocks)
{
	ev5_strings_free(&clocks->hosts);
	ev5_map_free(&clocks->offsets);
}

/* A pipe that has a name of the series would never give an end. */
static int refuse_impostor(const struct input *file)
{
	struct stat status;

	return file->in_series && !stat(file->path, &status) && !S_ISREG(status.st_mode) ?
	       ev5_fail("%s is no plain file", file->path) : 0;
}

static int peek(ev5_loader *load, struct clocks *clocks, struct input *file)
{
	struct ev5_profile profile;
	struct stat status;
	int err;

	file->start_ns = UINT64_MAX;
	if (refuse_impostor(file))
		return 0;
	if (!strcmp(file->path, "-") || (!stat(file->path, &status) && !S_ISREG(status.st_mode)))
		return ev5_fail_as(EV5_TIMED_STREAM, "%s is no plain file: save it first",
				   file->path);
	err = load(&profile, file->path, &(struct ev5_loading){ .start_only = true, .among_others = true });
	file->start_ns = err ? UINT64_MAX : start_of(clocks, &profile);
	ev5_profile_free(&profile);
	return file->in_series ? 0 : err;
}

/* Gives each file its start, and finds the earliest. */
static int peek_at_all(ev5_loader *load, struct inputs *files, u64 *origin)
{
	struct clocks clocks = {};
	int err = 0;

	*origin = UINT64_MAX;
	for (size_t i = 0; !err && i < files->count; i++) {
		err = peek(load, &clocks, &files->at[i]);
		*origin = ev5_min(*origin, files->at[i].start_ns);
	}
	free_clocks(&clocks);
	return err;
}

/* For a file that begins @late_ns after the earliest. */
static struct ev5_loading loading_for(struct ev5_loading loading, u64 late_ns)
{
	bool is_after_the_end = loading.until_ns && loading.until_ns <= late_ns;

	loading.from_ns = is_after_the_end ? UINT64_MAX :
			  loading.from_ns - ev5_min(loading.from_ns, late_ns);
	loading.until_ns -= ev5_min(loading.until_ns, late_ns);
	loading.among_others = true;
	return loading;
}

static void add_part(struct ev5_merger *merger, struct ev5_part *part)
{
	part->texts = ev5_alloc(part->profile.strings.texts.count + 1, sizeof(*part->texts));
	for (enum ev5_table table = 0; table < EV5_TABLES; table++)
		part->rows[table] = ev5_alloc(ev5_rows(&part->profile, table), sizeof(u32));
	ev5_loading_adapt(&merger->bucketer.loading, &part->profile);
	ev5_merge_facts(merger, part);
	ev5_merge_tables(merger, part);
	for (enum ev5_table table = 0; table < EV5_TABLES; table++)
		free(part->rows[table]);
	free(part->texts);
}

/* Shares of a sum of the two would be of neither. */
static int refuse_mixture(struct ev5_merger *merger, const struct ev5_part *part)
{
	const struct ev5_merged *merged = merger->merged;
	bool is_wall = ev5_is_wall(&part->profile);
	const char *first;

	if (!merged->files.count)
		merger->is_wall = is_wall;
	if (is_wall == merger->is_wall)
		return 0;
	first = ev5_text(merger->profile, merged->files.at[0].path);
	return ev5_fail_as(EV5_WALL_AND_CPU, "%s is of elapsed time and %s of CPU time, which cannot be added up",
			   is_wall ? part->path : first, is_wall ? first : part->path);
}

static int add_file(struct ev5_merger *merger, struct clocks *clocks, const struct input *file,
		    u64 origin)
{
	struct ev5_loading loading = loading_for(merger->inputs->loading, file->start_ns - origin);
	struct ev5_part part = { .path = file->path };
	int err = refuse_impostor(file) ?: merger->inputs->load(&part.profile, file->path, &loading);

	if (!err) {
		part.start_ns = file->start_ns ?: start_of(clocks, &part.profile);
		err = refuse_mixture(merger, &part);
		if (!err)
			add_part(merger, &part);
	} else if (file->in_series) {
		ev5_profile_note(merger->profile, "left out of the merge: %s", ev5_error());
		err = 0;
	}
	ev5_profile_free(&part.profile);
	return err;
}

static void free_merger(struct ev5_merger *merger)
{
	for (enum ev5_table table = 0; table < EV5_TABLES; table++) {
		free(merger->keys[table].rows.at);
		free(merger->keys[table].index.slots);
	}
	ev5_each(fact, &merger->facts)
		free(fact->texts.at);
	free(merger->facts.at);
	ev5_bucketer_reset(&merger->bucketer);
	ev5_profile_drop_indexes(merger->profile);
	ev5_map_free(&merger->seen);
}

static int merge_files(struct ev5_merger *merger, struct inputs *files)
{
	const struct ev5_loading *loading = &merger->inputs->loading;
	struct clocks clocks = {};
	u64 origin = 0;
	int err = loading->from_ns || loading->until_ns ? peek_at_all(merger->inputs->load, files, &origin) : 0;

	for (size_t i = 0; !err && i < files->count; i++) {
		ev5_progress("merging", i, files->count);
		err = add_file(merger, &clocks, &files->at[i], origin);
	}
	ev5_progress_end();
	free_clocks(&clocks);
	/* The last file's error stands for them all. */
	if (err || !merger->merged->files.count)
		return -1;
	ev5_finish_facts(merger);
	ev5_finish_tables(merger);
	return 0;
}

int ev5_profile_merge(struct ev5_profile *profile, struct ev5_merged *merged,
		      const struct ev5_inputs *inputs)
{
	struct ev5_merger merger = { profile, merged, inputs, { profile, inputs->loading } };
	struct inputs files = {};
	int err = list_files(&files, inputs);

	*merged = (struct ev5_merged){};
	if (!err && files.count == 1) {
		err = refuse_impostor(files.at) ?: inputs->load(profile, files.at[0].path, &inputs->loading);
	} else {
		ev5_profile_init(profile);
		err = err ?: merge_files(&merger, &files);
	}
	free_merger(&merger);
	ev5_each(file, &files)
		free(file->path);
	free(files.at);
	return err;
}

void ev5_merged_free(struct ev5_merged *merged)
{
	free(merged->files.at);
	free(merged->hosts.at);
	free(merged->aliases.at);
	*merged = (struct ev5_merged){};
}
