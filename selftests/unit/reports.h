/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports on made-up profiles, in a folder of their own. */
#ifndef REPORTS_H
#define REPORTS_H

#include <ftw.h>
#include <unistd.h>

#include "analysis/report.h"
#include "maker.h"
#include "unit.h"

#define IN_FOLDER(test)	cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
#define FILES(...)	((const char *const[]){ __VA_ARGS__, NULL })

static struct maker maker;
/* For the next report, after which they are reset. */
static struct ev5_view_options options;
/* The last report. */
static struct json_object *json;
static char *text;

static inline int enter_folder(void **state)
{
	*state = ev5_format("/tmp/ev5prof-test.XXXXXX");
	return mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type, struct FTW *at)
{
	return remove(path);
}

static inline int leave_folder(void **state)
{
	int err = chdir("/") ?: nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return err;
}

/* Begins a recording of time, at a weight of 1000. */
static inline void begin(const char *path, const char *host, u64 start_ns)
{
	make_open(&maker, path, host, start_ns);
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT, 1000);
}

static inline void set_fact(enum ev5_fact_key key, u64 number)
{
	ev5_profile_set_number(&maker.profile, key, number);
}

static inline u64 program(const char *path, const char *build_id)
{
	return make_object(&maker, EV5_OBJECT_FILE, path, build_id);
}

static inline void hit(u64 object, u64 address, const char *name, u64 count)
{
	make_samples(&maker, make_node(&maker, 0, object, address, name), count);
}

static inline int open_view(struct ev5_view *view, const char *const *paths)
{
	struct ev5_view_options wanted = options;

	options = (struct ev5_view_options){};
	while (*paths)
		*ev5_push(&wanted.inputs) = *paths++;
	return ev5_view_open(view, &wanted);
}

/* What is written there becomes @text when it is closed. */
static inline FILE *open_text(void)
{
	static size_t size;

	free(text);
	return open_memstream(&text, &size);
}

static inline void close_as_json(FILE *out)
{
	fclose(out);
	json_object_put(json);
	json = json_tokener_parse(text);
}

static inline int print_shaped(struct ev5_view *view, const struct ev5_report_options *shape)
{
	struct ev5_report built;
	int err = ev5_report_build(&built, view, shape);
	FILE *out;

	if (!err) {
		out = open_text();
		ev5_report_print_json(&built, out);
		close_as_json(out);
		out = open_text();
		ev5_report_print(&built, out);
		fclose(out);
	}
	ev5_report_free(&built);
	return err;
}

static inline void print_report(struct ev5_view *view, enum ev5_grouping by)
{
	assert_int_equal(print_shaped(view, &(struct ev5_report_options){ by }), 0);
}

/* Loads as the tool does, no more than the report needs. */
static inline int try_shaped(struct ev5_report_options shape, const char *const *paths)
{
	struct ev5_view view;
	int err;

	ev5_report_fit_view(&shape, &options);
	err = open_view(&view, paths) ?: print_shaped(&view, &shape);
	ev5_view_close(&view);
	return err;
}

#define SHAPE(...)		((struct ev5_report_options){ __VA_ARGS__ })
#define PAIR(first, second, ...) SHAPE(EV5_BY_##first, .then_by = { EV5_BY_##second }, .further_keys = 1, __VA_ARGS__)

static inline void report_shaped(struct ev5_report_options shape, const char *const *paths)
{
	if (try_shaped(shape, paths))
		fail_msg("%s", ev5_error());
}

static inline int try_report(enum ev5_grouping by, const char *const *paths)
{
	struct ev5_view view;
	int err = open_view(&view, paths);

	if (!err)
		print_report(&view, by);
	ev5_view_close(&view);
	return err;
}

static inline void report(enum ev5_grouping by, const char *const *paths)
{
	if (try_report(by, paths))
		fail_msg("%s", ev5_error());
}

/* The value at a JSON pointer, as text. */
static inline const char *at(const char *pointer)
{
	struct json_object *value;

	if (json_pointer_get(json, pointer, &value))
		return "absent";
	return value ? json_object_get_string(value) : "null";
}

static inline size_t row_count(void)
{
	return json_object_array_length(json_object_object_get(json, "rows"));
}

/* "KEY=VALUE" for each row. */
static inline const char *values_by(const char *key, const char *value)
{
	static struct ev5_words list;

	list = (struct ev5_words){};
	for (size_t i = 0; i < row_count(); i++)
		list = ev5_words("%s%s%s=%s", list.text, i ? " " : "",
				 at(ev5_words("/rows/%zu/%s", i, key).text),
				 at(ev5_words("/rows/%zu/%s", i, value).text));
	return list.text;
}

#define assert_at(pointer, wanted)	assert_string_equal(at(pointer), wanted)
#define assert_rows(key, wanted)	assert_string_equal(values_by(key, "samples"), wanted)
#define assert_pairs(key, value, wanted) assert_string_equal(values_by(key, value), wanted)
#define assert_near(pointer, wanted)	assert_float_equal(strtod(at(pointer), NULL), wanted, 0.01)
#define assert_says(words)	(strstr(text, words) ? (void)0 : say_wrong("lacks", words))
#define assert_silent(words)	(strstr(text, words) ? say_wrong("has", words) : (void)0)

static inline void say_wrong(const char *how, const char *words)
{
	fail_msg("this report %s '%s':\n%s", how, words, text);
}

#endif
