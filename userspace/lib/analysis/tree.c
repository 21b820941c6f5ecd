// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The paths through a branch lie together, and are sorted by their next function only if the branch is shown.
 * So the many branches that are folded away cost nothing. Nothing recurses, as a stack may have thousands of frames.
 */
#include "analysis/tree.h"

/* A sample's functions, from the root of the tree on. */
struct path {
	const struct ev5_bucket *bucket;
	size_t first;
	u32 length;
	/* At the depth that is being sorted by: the function plus one, or zero if the path has ended. */
	u32 next;
};

/* A branch that is yet to be listed. */
struct shoot {
	struct ev5_branch branch;
	size_t first_path;
	size_t paths;
	const char *name;
};

struct grower {
	struct ev5_tree *tree;
	struct ev5_view *view;
	DECLARE_ARRAY(u32) functions;
	DECLARE_ARRAY(struct path) paths;
	/* The last is the next. */
	DECLARE_ARRAY(struct shoot) shoots;
};

static void add_path(struct grower *grower, const struct ev5_bucket *bucket)
{
	const struct ev5_tree_options *options = &grower->tree->options;
	struct path path = { bucket, grower->functions.count };
	struct ev5_view *view = grower->view;

	ev5_view_stack(view, bucket, SIZE_MAX);
	ev5_reserve_unset(&grower->functions, path.first + view->stack.count);
	for (size_t i = 0; i < view->stack.count; i++) {
		u32 function = view->stack.at[options->inverted ? i : view->stack.count - 1 - i].function;

		if (path.length || !options->symbol || ev5_view_function_is(view, function, options->symbol))
			grower->functions.at[path.first + path.length++] = function;
	}
	grower->functions.count += path.length;
	if (path.length)
		*ev5_push(&grower->paths) = path;
}

static int compare_paths(const void *left, const void *right)
{
	return ev5_compare(((const struct path *)left)->next, ((const struct path *)right)->next);
}

static void sort_paths(struct grower *grower, struct path *paths, size_t count, u32 depth)
{
	bool differ = false;

	for (struct path *path = paths; path < paths + count; path++) {
		path->next = depth < path->length ? grower->functions.at[path->first + depth] + 1 : 0;
		differ |= path->next != paths->next;
	}
	if (differ)
		qsort(paths, count, sizeof(*paths), compare_paths);
}

/* The paths from @first up to @end that go on as the first does. */
static struct shoot gather(const struct grower *grower, size_t first, size_t end)
{
	const struct path *paths = grower->paths.at;
	struct shoot shoot = { { paths[first].next - 1 }, first };

	for (size_t i = first; i < end && paths[i].next == paths[first].next; i++, shoot.paths++) {
		ev5_share_add(&shoot.branch.total, paths[i].bucket);
		if (ev5_view_state(grower->view, paths[i].bucket))
			ev5_share_add(&shoot.branch.total_waiting, paths[i].bucket);
	}
	return shoot;
}

static void set_self(struct ev5_branch *branch, const struct ev5_branch *ends)
{
	branch->self = ends->total;
	branch->waiting = ends->total_waiting;
}

static void fold_into(struct ev5_branch *sum, const struct ev5_branch *branch)
{
	sum->folded++;
	sum->total = ev5_share_sum(sum->total, branch->total);
	sum->total_waiting = ev5_share_sum(sum->total_waiting, branch->total_waiting);
}

static int last_to_be_listed_first(const void *left, const void *right)
{
	const struct shoot *a = left, *b = right;

	return ev5_compare(a->branch.total.events, b->branch.total.events) ?: strcmp(b->name, a->name);
}

/* Makes the shoots of @parent, which is the last of the branches, or for the roots is zero. */
static void divide(struct grower *grower, size_t first, size_t count, u32 parent)
{
	struct ev5_tree *tree = grower->tree;
	struct ev5_branch none = {}, *own = parent ? &tree->branches.at[parent - 1] : &none;
	struct ev5_branch rest = { .depth = parent ? own->depth + 1 : 0, .parent = parent };
	size_t rest_at = grower->shoots.count;

	*ev5_push(&grower->shoots) = (struct shoot){};
	sort_paths(grower, &grower->paths.at[first], count, rest.depth);
	for (size_t next = first; next < first + count;) {
		struct shoot shoot = gather(grower, next, first + count);

		next += shoot.paths;
		if (!grower->paths.at[shoot.first_path].next) {
			if (!tree->options.inverted)
				set_self(own, &shoot.branch);
			continue;
		}
		if (tree->options.inverted && !parent)
			set_self(&shoot.branch, &shoot.branch);
		shoot.branch.depth = rest.depth;
		shoot.branch.parent = parent;
		shoot.name = grower->view->functions.at[shoot.branch.function].name;
		if (ev5_percent(tree->view, tree->view->source, shoot.branch.total) >= tree->options.fold_percent ||
		    (!parent && tree->options.symbol))
			*ev5_push(&grower->shoots) = shoot;
		else
			fold_into(&rest, &shoot.branch);
	}
	if (!tree->options.inverted || !parent)
		set_self(&rest, &rest);
	grower->shoots.at[rest_at].branch = rest;
	qsort(&grower->shoots.at[rest_at + 1], grower->shoots.count - rest_at - 1, sizeof(struct shoot), last_to_be_listed_first);
}

static void grow(struct grower *grower)
{
	struct ev5_tree *tree = grower->tree;

	divide(grower, 0, grower->paths.count, 0);
	while (grower->shoots.count && tree->branches.count < (tree->options.limit ?: SIZE_MAX)) {
		struct shoot shoot = grower->shoots.at[--grower->shoots.count];

		if (shoot.paths || shoot.branch.folded)
			*ev5_push(&tree->branches) = shoot.branch;
		if (shoot.paths)
			divide(grower, shoot.first_path, shoot.paths, tree->branches.count);
	}
}

int ev5_tree_build(struct ev5_tree *tree, struct ev5_view *view, const struct ev5_tree_options *options)
{
	struct grower grower = { tree, view };

	*tree = (struct ev5_tree){ view, *options };
	if (ev5_view_require_stacks(view))
		return -1;
	ev5_each(bucket, &view->profile.buckets) {
		ev5_progress("counting", bucket - view->profile.buckets.at, view->profile.buckets.count);
		if (bucket->source == view->source)
			add_path(&grower, bucket);
	}
	if (grower.paths.count)
		grow(&grower);
	ev5_progress_end();
	free(grower.functions.at);
	free(grower.paths.at);
	free(grower.shoots.at);
	return options->symbol && !tree->branches.count ? ev5_fail_for_symbol(view, options->symbol) : 0;
}

void ev5_tree_free(struct ev5_tree *tree)
{
	free(tree->branches.at);
}
