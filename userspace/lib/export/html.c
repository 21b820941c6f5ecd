// SPDX-License-Identifier: LGPL-2.1-or-later
/* One page: the files in page/, and between them a profile as JSON. page/profile.js reads it. */
#include "analysis/diff.h"
#include "analysis/threads.h"
#include "export/common.h"
#include "export/embed.h"
#include "export/export.h"
#include "export/html.h"

#define PAGE	"userspace/lib/export/page"
#define TICK_NS	1000

#define MODEL		"text.js, profile.js, statistics.js, tally.js, tree.js, threads.js, search.js"
#define TIMELINE	"track.js, painter.js, selector.js, timeline.js"
#define FUNCTIONS	"colours.js, graph.js, caption.js, fields.js, table.js, detail.js"
#define CONTROLS	"tip.js, address.js, header.js, controls.js, page.js"

EV5_EMBED(ev5_page_markup, PAGE, "page.html");
EV5_EMBED(ev5_page_style, PAGE, "page.css");
EV5_EMBED(ev5_page_script, PAGE, MODEL "," TIMELINE "," FUNCTIONS "," CONTROLS);

/* One source, or one side of a comparison. */
struct column {
	struct ev5_view *view;
	u32 source;
	struct ev5_page_samples samples;
};

struct page {
	/* NULL for a single profile. */
	struct ev5_diff *diff;
	struct json_object *json;
	/* For each function, its name, object and kind. */
	struct json_object *functions;
	struct ev5_map function_ids;
	/* All stacks as one tree, whose root is node 0. */
	DECLARE_ARRAY(struct ev5_page_node) nodes;
	struct ev5_index node_index;
	DECLARE_ARRAY(struct ev5_page_spot) spots;
	struct ev5_index spot_index;
	/* For each thread the last of its rows that is used, which has its last name. */
	DECLARE_ARRAY(u32) threads;
	struct ev5_map thread_ids;
	/* For each location. NULL in a comparison, whose sides may be different builds. */
	struct ev5_page_line *lines;
	DECLARE_ARRAY(struct column) columns;
};

/* For an array whose rows are two words, and are their own keys. */
#define intern(array, index, row)								\
	({											\
		struct ev5_indexed rows_ = { (array)->at, (array)->count, sizeof(row), 2 };	\
		size_t id_ = ev5_index_find(index, rows_, &(row));				\
		if (id_ == rows_.count)								\
			*ev5_push(array) = (row);						\
		id_;										\
	})

enum function_key { A_FUNCTION, A_PROCESS };

static const char *kind_of(const struct ev5_profile *profile, u64 location)
{
	const struct ev5_object *object =
		ev5_object_at(profile, ev5_location_at(profile, location)->object);

	switch (object->kind) {
	case EV5_OBJECT_FILE:
		return strstr(basename(ev5_text(profile, object->path)), ".so") ? "library" : "program";
	case EV5_OBJECT_TRACE:
		return "program";
	case EV5_OBJECT_VDSO:
		return "library";
	case EV5_OBJECT_KERNEL:
		return "kernel";
	case EV5_OBJECT_ANONYMOUS:
		return "jit";
	default:
		return "unknown";
	}
}

static u64 add_function(struct page *page, const char *name, const char *object, const char *kind)
{
	struct json_object *function = json_object_new_array_ext(3);

	ev5_json_text(function, NULL, name);
	ev5_json_text(function, NULL, object);
	ev5_json_text(function, NULL, kind);
	json_object_array_add(page->functions, function);
	return json_object_array_length(page->functions);
}

static u32 function_of(struct page *page, struct ev5_view *view, struct ev5_view_frame frame)
{
	struct ev5_diff *diff = page->diff;
	u32 own = diff ? ev5_diff_row_of(diff, view == diff->views[EV5_AFTER], frame) : frame.function;
	u64 *id = ev5_map_at(&page->function_ids, A_FUNCTION, own);

	if (!*id && diff)
		*id = add_function(page, diff->rows.at[own].symbol, diff->rows.at[own].object,
				   kind_of(&view->profile, frame.location));
	else if (!*id)
		*id = add_function(page, view->functions.at[own].name,
				   ev5_text(&view->profile, view->functions.at[own].object_name),
				   kind_of(&view->profile, frame.location));
	return *id - 1;
}

static u32 process_of(struct page *page, const struct ev5_view *view, u32 thread)
{
	u64 name = ev5_thread_at(&view->profile, thread)->process_name;
	u64 *id = ev5_map_at(&page->function_ids, A_PROCESS, name);

	*id = *id ?: add_function(page, ev5_task_name(view, name), "", "process");
	return *id - 1;
}

static u32 descend(struct page *page, u32 parent, u32 function, u32 line)
{
	struct ev5_page_node node = { parent, function, line };

	return intern(&page->nodes, &page->node_index, node);
}

static u32 node_of(struct page *page, struct ev5_view *view, const struct ev5_bucket *bucket)
{
	/* The two sides of a comparison may call their processes differently. */
	u32 node = page->diff ? 0 : descend(page, 0, process_of(page, view, bucket->thread), 0);

	ev5_view_stack(view, bucket, SIZE_MAX);
	for (size_t i = view->stack.count; i--;) {
		struct ev5_view_frame frame = view->stack.at[i];
		struct ev5_page_line at = page->lines ? page->lines[frame.location] : (struct ev5_page_line){};

		node = descend(page, node, function_of(page, view, frame), at.function == frame.function ? at.line : 0);
	}
	return node;
}

/* A thread has a row for each of its names, states and wakers. */
static u32 thread_of(struct page *page, const struct ev5_view *view, u32 row)
{
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, row);
	u64 *id = ev5_map_at(&page->thread_ids, thread->host << 32 | thread->pid, thread->tid);

	if (!*id) {
		*ev5_push(&page->threads) = row;
		*id = page->threads.count;
	}
	page->threads.at[*id - 1] = ev5_max(page->threads.at[*id - 1], row);
	return *id - 1;
}

/* @known leads from a stack of the profile, and its process's name, to its node. */
static void add_bucket(struct page *page, struct column *column, const struct ev5_bucket *bucket,
		       struct ev5_map *known)
{
	struct ev5_view *view = column->view;
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, bucket->thread);
	u64 *node = ev5_map_at(known, bucket->node, thread->process_name);
	struct ev5_page_spot spot = { .state = ev5_view_state(view, bucket) };

	*node = *node ?: node_of(page, view, bucket);
	spot.node = *node;
	if (thread->waker && !page->diff)
		spot.waker = thread_of(page, view, thread->waker) + 1;
	ev5_page_samples_add(&column->samples, page->diff ? 0 : thread_of(page, view, bucket->thread),
			     intern(&page->spots, &page->spot_index, spot), bucket);
}

static bool has_times(const struct ev5_view *view)
{
	const struct ev5_profile *profile = &view->profile;

	return view->options.loading.apart && profile->last_sample_ns &&
	       !ev5_profile_fact(profile, EV5_FACT_AGGREGATED)->number &&
	       !ev5_profile_fact(profile, EV5_FACT_BUCKET_BYTES)->number;
}

static void add_column(struct page *page, struct ev5_view *view, u32 source)
{
	struct column *column = ev5_push(&page->columns);
	struct ev5_map known = {};

	*column = (struct column){ view, source, { !page->diff && has_times(view) ? TICK_NS : EV5_PAGE_TIMELESS } };
	ev5_each(bucket, &view->profile.buckets) {
		ev5_progress("making the page", bucket - view->profile.buckets.at,
			     view->profile.buckets.count);
		if (bucket->source == source)
			add_bucket(page, column, bucket, &known);
	}
	ev5_map_free(&known);
	ev5_progress_end();
}

/* With no '<' in it, nothing can end the element that holds it. */
static void print_json(struct json_object *json, FILE *out)
{
	for (const char *next = json_object_to_json_string_ext(json, JSON_C_TO_STRING_PLAIN); *next;
	     next++)
		if (*next == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(*next, out);
}

static void describe_column(struct json_object *json, const struct column *column)
{
	struct ev5_view *view = column->view;
	char *header = ev5_header_text(view), *rest = header;
	struct json_object *lines = ev5_json_array(json, "header");
	struct json_object *run = json_object_new_object();
	u32 chosen = view->source;

	while (rest && *rest)
		ev5_json_text(lines, NULL, strsep(&rest, "\n"));
	free(header);
	view->source = column->source;
	ev5_header_json(view, run);
	view->source = chosen;
	json_object_object_add(json, "run", run);
	ev5_json_real(json, "effectiveSamples", ev5_effective_samples(view, column->source));
	ev5_json_flag(json, "isTime", ev5_source_is_time(view, column->source));
	ev5_json_flag(json, "hasStacks", view->has_stacks);
	ev5_json_flag(json, "hasTimes", has_times(view));
	ev5_json_flag(json, "isWall", ev5_is_wall(&view->profile));
	ev5_json_count(json, "from", view->options.loading.from_ns);
	ev5_json_count(json, "until", view->options.loading.until_ns);
}

static void describe_threads(struct page *page, const struct ev5_view *view)
{
	struct json_object *threads = ev5_json_array(page->json, "threads");
	size_t rows = ev5_rows(&view->profile, EV5_THREADS);
	bool *is_busy = memset(ev5_alloc(rows, sizeof(bool)), true, rows);

	if (ev5_is_wall(&view->profile))
		ev5_find_idle_threads(view, is_busy);
	ev5_each(row, &page->threads) {
		const struct ev5_thread *thread = ev5_thread_at(&view->profile, *row);
		struct json_object *json = ev5_json_item(threads);

		ev5_json_text(json, "name", ev5_task_name(view, thread->name));
		ev5_json_text(json, "process", ev5_task_name(view, thread->process_name));
		ev5_json_count(json, "pid", thread->pid);
		ev5_json_count(json, "tid", thread->tid);
		if (view->has_hosts)
			ev5_json_text(json, "host", ev5_view_host(view, *row));
		if (!is_busy[*row])
			ev5_json_flag(json, "isIdle", true);
	}
	free(is_busy);
}

/* The long lists are printed directly, where a JSON library would allocate each number. */
static void print_data(struct page *page, FILE *out)
{
	struct json_object *columns = ev5_json_array(page->json, "columns");

	ev5_each(column, &page->columns)
		describe_column(ev5_json_item(columns), column);
	fputs("{\"about\":", out);
	print_json(page->json, out);
	fputs(",\n\"nodes\":\"", out);
	ev5_each(node, &page->nodes) {
		ev5_page_pack(node - page->nodes.at - node->parent, out);
		ev5_page_pack(node == page->nodes.at ? 0 : node->function, out);
		ev5_page_pack(node->line, out);
	}
	fputs("\",\n\"spots\":\"", out);
	ev5_each(spot, &page->spots) {
		ev5_page_pack(spot->node, out);
		ev5_page_pack(spot->state, out);
		ev5_page_pack(spot->waker, out);
	}
	fputs("\",\n\"samples\":[", out);
	ev5_each(column, &page->columns) {
		fputs(column == page->columns.at ? "" : ",\n", out);
		ev5_page_samples_print(&column->samples, column->view, column->source, out);
	}
	fputs("]}", out);
}

static void page_open(struct page *page, struct ev5_diff *diff)
{
	struct json_object *states;

	*page = (struct page){ diff, json_object_new_object() };
	page->functions = ev5_json_array(page->json, "functions");
	/* The root has no function, so no other node is taken for it. */
	*ev5_push(&page->nodes) = (struct ev5_page_node){ .function = UINT32_MAX };
	ev5_json_text(page->json, "version", EV5PROF_VERSION);
	states = ev5_json_array(page->json, "states");
	for (u64 state = 0; state < EV5_VIEW_STATES; state++)
		ev5_json_text(states, NULL, ev5_state_name(state));
}

/* Prints and frees it. */
static void page_print(struct page *page, FILE *out)
{
	fprintf(out, "%s<style>\n%s</style>\n", ev5_page_markup, ev5_page_style);
	fputs("<script type=\"application/json\" id=\"data\">", out);
	print_data(page, out);
	fprintf(out, "</script>\n<script>\n\"use strict\";\n%s</script>\n", ev5_page_script);
	free(page->columns.at);
	free(page->nodes.at);
	free(page->node_index.slots);
	free(page->spots.at);
	free(page->spot_index.slots);
	free(page->threads.at);
	free(page->lines);
	ev5_map_free(&page->thread_ids);
	ev5_map_free(&page->function_ids);
	json_object_put(page->json);
}

int ev5_export_html(struct ev5_view *view, FILE *out)
{
	struct page page;

	page_open(&page, NULL);
	page.lines = ev5_page_lines(view, page.json);
	for (u32 source = 1; source <= view->sources; source++)
		add_column(&page, view, source);
	describe_threads(&page, view);
	ev5_json_count(page.json, "chosen", view->source - 1);
	page_print(&page, out);
	return 0;
}

void ev5_diff_print_html(struct ev5_diff *diff, FILE *out)
{
	/* The page judges the functions itself, as it does the boxes. */
	struct json_object *json = ev5_diff_json(diff, 1);
	struct page page;

	page_open(&page, diff);
	for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++)
		add_column(&page, diff->views[side], diff->views[side]->source);
	json_object_object_del(json, "rows");
	ev5_json_real(json, "deviations", diff->deviations);
	ev5_json_real(json, "leastPoints", EV5_DIFF_LEAST_POINTS);
	json_object_object_add(page.json, "diff", json);
	ev5_json_count(page.json, "chosen", EV5_AFTER);
	page_print(&page, out);
}
