// SPDX-License-Identifier: LGPL-2.1-or-later
/* A tree as text and as JSON. The JSON is a flat list too, since its readers refuse deep nesting. */
#include "analysis/tree.h"

#define INDENT		2
/* A deeper branch shows its depth as a number, or its name would be off the screen. */
#define DEEPEST_INDENT	20

static void put_name(struct ev5_grid *grid, const struct ev5_view *view, const struct ev5_branch *branch)
{
	struct ev5_words indent = ev5_words("%*s%s", INDENT * (int)ev5_min(branch->depth, DEEPEST_INDENT), "",
					    branch->depth > DEEPEST_INDENT ? ev5_words("%u: ", branch->depth).text : "");
	const struct ev5_function *function = &view->functions.at[branch->function];

	ev5_grid_cell(grid, "%s", branch->folded ? "" : ev5_text(&view->profile, function->object_name));
	ev5_grid_cell(grid, "%s%s", indent.text, branch->folded ? ev5_words("[%u folded]", branch->folded).text : function->name);
	ev5_grid_style_row(grid, branch->folded ? EV5_DIM : EV5_PLAIN);
}

static void put_branch(struct ev5_grid *grid, const struct ev5_tree *tree, const struct ev5_branch *branch)
{
	const struct ev5_view *view = tree->view;

	ev5_grid_cell(grid, ">%.2f%%", ev5_percent(view, view->source, branch->total));
	ev5_grid_cell(grid, ">%.2f", ev5_margin(view, view->source, branch->total));
	ev5_grid_cell(grid, ">%llu", branch->total.samples);
	if (ev5_view_is_wall(view))
		ev5_put_parts(grid, view, branch->total, branch->total_waiting);
	if (!tree->options.inverted)
		ev5_grid_cell(grid, ">%s", branch->self.samples && !branch->folded ?
			      ev5_words("%.2f%%", ev5_percent(view, view->source, branch->self)).text : "");
	put_name(grid, view, branch);
	ev5_grid_end_row(grid);
}

void ev5_tree_print(const struct ev5_tree *tree, FILE *out)
{
	struct ev5_grid grid = {};

	ev5_note_waits(tree->view);
	ev5_header_print(tree->view, out);
	if (!tree->branches.count) {
		fputs("\nThere are no samples to show.\n", out);
		return;
	}
	ev5_grid_titles(&grid, ev5_words(">Total,>+-,>Samples,%s%s", ev5_view_is_wall(tree->view) ? ">Running,>Waiting," : "",
					 tree->options.inverted ? "Object,Symbol and its callers" : ">Self,Object,Symbol and what it calls").text);
	ev5_each(branch, &tree->branches)
		put_branch(&grid, tree, branch);
	fputc('\n', out);
	ev5_grid_print(&grid, out);
}

static void json_branch(struct json_object *json, const struct ev5_view *view, const struct ev5_branch *branch)
{
	const struct ev5_function *function = &view->functions.at[branch->function];

	ev5_json_text(json, "symbol", branch->folded ? "[folded]" : function->name);
	ev5_json_text(json, "object", branch->folded ? NULL : ev5_text(&view->profile, function->object_name));
	ev5_json_count(json, "depth", branch->depth);
	if (branch->parent)
		ev5_json_count(json, "parent", branch->parent - 1);
	else
		ev5_json_text(json, "parent", NULL);
	ev5_json_count(json, "folded", branch->folded);
	ev5_json_share(json, view, view->source, branch->self);
	ev5_json_parts(json, "", view, branch->self, branch->waiting);
	ev5_json_total(json, view, branch->total, branch->total_waiting);
}

void ev5_tree_print_json(const struct ev5_tree *tree, FILE *out)
{
	struct json_object *json = ev5_allocated(json_object_new_object()), *rows;

	ev5_note_waits(tree->view);
	ev5_header_json(tree->view, json);
	ev5_json_text(json, "by", ev5_grouping_names[EV5_BY_SYMBOL]);
	ev5_json_text(json, "tree", tree->options.inverted ? "inverted" : "top-down");
	ev5_json_real(json, "fold_percent", tree->options.fold_percent);
	rows = ev5_json_array(json, "rows");
	ev5_each(branch, &tree->branches)
		json_branch(ev5_json_item(rows), tree->view, branch);
	ev5_json_print(out, json);
}
