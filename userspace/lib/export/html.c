// SPDX-License-Identifier: LGPL-2.1-or-later
/* One page: the files in page/, and between them a profile as JSON. page/model.js reads it. */
#include "analysis/diff.h"
#include "export/common.h"
#include "export/embed.h"
#include "export/export.h"

#define PAGE	"userspace/lib/export/page"

EV5_EMBED(ev5_page_markup, PAGE, "page.html");
EV5_EMBED(ev5_page_style, PAGE, "page.css");
EV5_EMBED(ev5_page_script, PAGE,
	  "text.js, model.js, colours.js, graph.js, table.js, header.js, page.js");

struct node {
	u32 parent;
	u32 function;
};

struct stack {
	u64 node;
	u64 samples;
	u64 events;
};

/* The samples of one source, or of one side of a comparison. */
struct column {
	/* From a node to its place among @stacks, plus one. */
	struct ev5_map places;
	DECLARE_ARRAY(struct stack) stacks;
	struct ev5_view *view;
	u32 source;
};

struct page {
	/* NULL for a single profile. */
	struct ev5_diff *diff;
	struct json_object *json;
	/* For each function, its name, object and kind. */
	struct json_object *functions;
	struct ev5_map function_ids;
	/* All stacks as one tree of functions, whose nodes are numbered from 1. */
	DECLARE_ARRAY(struct node) nodes;
	struct ev5_map node_ids;
	DECLARE_ARRAY(struct column) columns;
};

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

static u32 descend(struct page *page, u32 parent, u32 function)
{
	u64 *id = ev5_map_at(&page->node_ids, parent, function);

	if (!*id) {
		*ev5_push(&page->nodes) = (struct node){ parent, function };
		*id = page->nodes.count;
	}
	return *id;
}

static void add_bucket(struct page *page, struct column *column, const struct ev5_bucket *bucket)
{
	struct ev5_view *view = column->view;
	/* The two sides of a comparison may call their processes differently. */
	u32 node = page->diff ? 0 : descend(page, 0, process_of(page, view, bucket->thread));
	u64 *place;

	ev5_view_stack(view, bucket, SIZE_MAX);
	for (size_t i = view->stack.count; i--;)
		node = descend(page, node, function_of(page, view, view->stack.at[i]));
	place = ev5_map_at(&column->places, node, 0);
	if (!*place) {
		*ev5_push(&column->stacks) = (struct stack){ node };
		*place = column->stacks.count;
	}
	column->stacks.at[*place - 1].samples += bucket->samples;
	column->stacks.at[*place - 1].events += bucket->events;
}

static void add_column(struct page *page, struct ev5_view *view, u32 source)
{
	struct column *column = ev5_push(&page->columns);

	*column = (struct column){ .view = view, .source = source };
	ev5_each(bucket, &view->profile.buckets) {
		ev5_progress("making the page", bucket - view->profile.buckets.at,
			     view->profile.buckets.count);
		if (bucket->source == source)
			add_bucket(page, column, bucket);
	}
	ev5_map_free(&column->places);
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
}

/* The long lists are printed directly, where a JSON library would allocate each number. */
static void print_data(struct page *page, FILE *out)
{
	struct json_object *columns = ev5_json_array(page->json, "columns");

	ev5_each(column, &page->columns)
		describe_column(ev5_json_item(columns), column);
	fputs("{\"about\":", out);
	print_json(page->json, out);
	fputs(",\n\"nodes\":[0,0", out);
	ev5_each(node, &page->nodes)
		fprintf(out, ",%td,%u", node - page->nodes.at + 1 - node->parent, node->function);
	fputs("],\n\"stacks\":[", out);
	ev5_each(column, &page->columns) {
		fputs(column == page->columns.at ? "[" : ",\n[", out);
		ev5_each(stack, &column->stacks)
			fprintf(out, "%s%llu,%llu,%llu", stack == column->stacks.at ? "" : ",",
				stack->node, stack->samples,
				ev5_source_weight(column->view, column->source, stack->events));
		fputc(']', out);
	}
	fputs("]}", out);
}

static void page_open(struct page *page, struct ev5_diff *diff)
{
	*page = (struct page){ diff, json_object_new_object() };
	page->functions = ev5_json_array(page->json, "functions");
	ev5_json_text(page->json, "version", EV5PROF_VERSION);
}

/* Prints and frees it. */
static void page_print(struct page *page, FILE *out)
{
	fprintf(out, "%s<style>\n%s</style>\n", ev5_page_markup, ev5_page_style);
	fputs("<script type=\"application/json\" id=\"data\">", out);
	print_data(page, out);
	fprintf(out, "</script>\n<script>\n\"use strict\";\n%s</script>\n", ev5_page_script);
	ev5_each(column, &page->columns)
		free(column->stacks.at);
	free(page->columns.at);
	free(page->nodes.at);
	ev5_map_free(&page->node_ids);
	ev5_map_free(&page->function_ids);
	json_object_put(page->json);
}

int ev5_export_html(struct ev5_view *view, FILE *out)
{
	struct page page;

	page_open(&page, NULL);
	for (u32 source = 1; source <= view->sources; source++)
		add_column(&page, view, source);
	ev5_json_count(page.json, "chosen", view->source - 1);
	page_print(&page, out);
	return 0;
}

void ev5_diff_print_html(struct ev5_diff *diff, FILE *out)
{
	struct json_object *json = ev5_diff_json(diff, 0), *ids;
	struct page page;

	page_open(&page, diff);
	for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++)
		add_column(&page, diff->views[side], diff->views[side]->source);
	ids = ev5_json_array(json, "ids");
	ev5_each(row, &diff->ranked)
		json_object_array_add(ids, json_object_new_uint64(function_of(&page, diff->views[row->side],
									      row->frame)));
	ev5_json_real(json, "deviations", diff->deviations);
	ev5_json_real(json, "leastPoints", EV5_DIFF_LEAST_POINTS);
	json_object_object_add(page.json, "diff", json);
	ev5_json_count(page.json, "chosen", EV5_AFTER);
	page_print(&page, out);
}
