/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The chosen source's stacks as a tree of functions. */
#ifndef EV5_TREE_H
#define EV5_TREE_H

#include "analysis/report.h"

struct ev5_tree_options {
	/* The roots are the sampled functions, and a branch leads to a caller. */
	bool inverted;
	/* A function's branches that have less of the whole are summed up in one. */
	double fold_percent;
	/* The only root, if it is not NULL. Neither this nor the limit changes a share. */
	const char *symbol;
	size_t limit;
};

struct ev5_branch {
	u32 function;
	u32 depth;
	/* Its parent's place among the branches, plus one. */
	u32 parent;
	/* If this is not zero, it is the sum of that many, and has no function. */
	u32 folded;
	/* Each sample is one branch's own: that of its innermost function, or the folded one that hides this. */
	struct ev5_share self;
	struct ev5_share waiting;
	struct ev5_share total;
	struct ev5_share total_waiting;
};

struct ev5_tree {
	struct ev5_view *view;
	struct ev5_tree_options options;
	/* Each is followed by all that is below it, the largest first. */
	DECLARE_ARRAY(struct ev5_branch) branches;
};

/* Whether it fails or not, the tree must be freed. */
int ev5_tree_build(struct ev5_tree *tree, struct ev5_view *view, const struct ev5_tree_options *options);
void ev5_tree_free(struct ev5_tree *tree);
void ev5_tree_print(const struct ev5_tree *tree, FILE *out);
void ev5_tree_print_json(const struct ev5_tree *tree, FILE *out);

#endif
