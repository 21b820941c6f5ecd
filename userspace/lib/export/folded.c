// SPDX-License-Identifier: LGPL-2.1-or-later
/* The "process;outer;...;leaf COUNT" lines that flame-graph tools read. */
#include <fnmatch.h>

#include "base/text.h"
#include "export/common.h"
#include "export/export.h"

struct line {
	char *text;
	u64 events;
};

/* The names are kept escaped, since each stands in many lines. */
struct folder {
	struct ev5_view *view;
	struct ev5_words origin;
	DECLARE_ARRAY(char *) names;
	DECLARE_ARRAY(char) text;
	struct ev5_strings stacks;
	DECLARE_ARRAY(struct line) lines;
};

static void append(struct folder *folder, const char *text)
{
	size_t length = strlen(text);

	ev5_reserve(&folder->text, folder->text.count + length + 1);
	memcpy(folder->text.at + folder->text.count, text, length + 1);
	folder->text.count += length;
}

/* Readers take a last number for a second count, "_[k]" for a colour, and a line that begins with # for a remark. */
static char *escape(const char *name)
{
	char *escaped = ev5_escape(name, ";"), *odd = strrchr(escaped, ' '), *whole;
	size_t length = strlen(escaped);

	if (!fnmatch("*_\\[?\\]", escaped, 0))
		odd = escaped + length - strlen("_[k]");
	else if (odd && odd[1 + strspn(odd + 1, "0123456789.")])
		odd = NULL;
	whole = odd ? ev5_format("%.*s\\x%02x%s", (int)(odd - escaped), escaped, *odd, odd + 1) : ev5_copy(escaped);
	free(escaped);
	escaped = *whole == '#' || *whole == ' ' ? ev5_format("\\x%02x%s", *whole, whole + 1) : ev5_copy(whole);
	free(whole);
	return escaped;
}

static const char *function_name(struct folder *folder, u32 function)
{
	ev5_reserve(&folder->names, function + 1);
	folder->names.count = folder->names.capacity;
	if (!folder->names.at[function])
		folder->names.at[function] = escape(folder->view->functions.at[function].name);
	return folder->names.at[function];
}

static void fold(struct folder *folder, const struct ev5_bucket *bucket)
{
	struct ev5_view *view = folder->view;
	const struct ev5_profile *profile = &view->profile;
	u64 name = ev5_thread_at(profile, bucket->thread)->process_name;
	char *process = escape(ev5_task_name(view, name));
	u64 id;

	folder->text.count = 0;
	append(folder, process);
	free(process);
	append(folder, folder->origin.text);
	ev5_view_stack(view, bucket, SIZE_MAX);
	for (size_t i = view->stack.count; i--;) {
		append(folder, ";");
		append(folder, function_name(folder, view->stack.at[i].function));
	}
	if (ev5_view_state(view, bucket))
		append(folder, ev5_words(";[%s]", ev5_state_name(ev5_view_state(view, bucket))).text);
	id = ev5_intern(&folder->stacks, folder->text.at);
	if (id > folder->lines.count)
		*ev5_push(&folder->lines) = (struct line){ folder->stacks.texts.at[id - 1] };
	folder->lines.at[id - 1].events += bucket->events;
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

/* The events that a count of 1 stands for: a sample's, unless samples differ in weight. */
static u64 choose_unit(struct ev5_view *view)
{
	const struct ev5_sums *sums = &view->sums[view->source];
	u64 interval = sums->events / ev5_max(sums->samples, 1), divisor = 0;
	bool differ = false;

	ev5_each(bucket, &view->profile.buckets) {
		if (bucket->source != view->source)
			continue;
		differ |= bucket->events != bucket->samples * interval;
		divisor = ev5_gcd(bucket->events, divisor);
	}
	if (!differ)
		return ev5_max(interval, 1);
	ev5_profile_note(&view->profile, "the samples have different intervals, so each count is of %llu %s, and not of samples",
			 ev5_source_weight(view, view->source, divisor),
			 ev5_source_is_time(view, view->source) ? "ns" : "events");
	return divisor;
}

int ev5_export_folded(struct ev5_view *view, FILE *out)
{
	struct folder folder = { view, ev5_with_origin(view, view->source, "", " [", "]") };
	u64 unit = choose_unit(view);

	ev5_each(bucket, &view->profile.buckets) {
		ev5_progress("folding", bucket - view->profile.buckets.at, view->profile.buckets.count);
		if (bucket->source == view->source)
			fold(&folder, bucket);
	}
	ev5_sort(&folder.lines, compare_lines);
	ev5_progress_end();
	ev5_each(line, &folder.lines)
		fprintf(out, "%s %llu\n", line->text, line->events / unit);
	ev5_each(name, &folder.names)
		free(*name);
	free(folder.names.at);
	free(folder.text.at);
	free(folder.lines.at);
	ev5_strings_free(&folder.stacks);
	return 0;
}
