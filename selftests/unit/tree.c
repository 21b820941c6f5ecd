// SPDX-License-Identifier: GPL-2.0-only
/* The tree of calls. */
#include "analysis/tree.h"
#include "server.h"

#define DEEP_FRAMES	4000
#define TREE(...)	print_tree((struct ev5_tree_options){ __VA_ARGS__ })

static int print_tree(struct ev5_tree_options shape)
{
	struct ev5_view view;
	struct ev5_tree tree;
	FILE *out;
	int err;

	assert_int_equal(open_view(&view, FILES("a")), 0);
	err = ev5_tree_build(&tree, &view, &shape);
	out = open_text();
	ev5_tree_print_json(&tree, out);
	close_as_json(out);
	out = open_text();
	ev5_tree_print(&tree, out);
	fclose(out);
	ev5_tree_free(&tree);
	ev5_view_close(&view);
	return err;
}

/* main has 10 samples of its own and calls a, b, c and d. Both a and b call leaf. */
static void make_calls(void)
{
	u64 top, a, b;

	begin("a", "one", 1);
	program("/no/app", "aa");
	top = make_node(&maker, 0, 1, 0x10, "main");
	a = make_node(&maker, top, 1, 0x20, "a");
	b = make_node(&maker, top, 1, 0x30, "b");
	make_samples(&maker, top, 10);
	make_samples(&maker, make_node(&maker, top, 1, 0x40, "c"), 3);
	make_samples(&maker, make_node(&maker, top, 1, 0x50, "d"), 2);
	make_samples(&maker, make_node(&maker, a, 1, 0x60, "leaf"), 20);
	make_samples(&maker, make_node(&maker, b, 1, 0x60, "leaf"), 60);
	make_samples(&maker, a, 5);
	make_close(&maker);
}

static void branches_follow_their_parent_the_largest_first(void **state)
{
	make_calls();
	TREE();
	assert_pairs("symbol", "total_samples", "main=100 b=60 leaf=60 a=25 leaf=20 c=3 d=2");
	assert_rows("symbol", "main=10 b=0 leaf=60 a=5 leaf=20 c=3 d=2");
	assert_pairs("depth", "parent", "0=null 1=0 2=1 1=0 2=3 1=0 1=0");
	assert_says("app         leaf\n");
	TREE(.inverted = true, .limit = 6);
	assert_pairs("symbol", "total_samples", "leaf=80 b=60 main=60 a=20 main=20 main=10");
	assert_rows("symbol", "leaf=80 b=0 main=0 a=0 main=0 main=10");
}

static void what_is_folded_is_still_counted(void **state)
{
	make_calls();
	TREE(.fold_percent = 25);
	assert_rows("symbol", "main=10 b=0 leaf=60 a=5 [folded]=20 [folded]=5");
	assert_at("/rows/5/folded", "2");
	assert_says("  [2 folded]\n");
	TREE(.fold_percent = 25, .inverted = true);
	assert_pairs("symbol", "total_samples", "leaf=80 b=60 main=60 [folded]=20 [folded]=20");
	assert_rows("depth", "0=80 1=0 2=0 1=0 0=20");
}

static void a_function_can_be_the_root(void **state)
{
	make_calls();
	TREE(.symbol = "a");
	assert_pairs("symbol", "total_percent", "a=25 leaf=20");
	TREE(.symbol = "a", .inverted = true);
	assert_pairs("symbol", "total_percent", "a=25 main=25");
	assert_fails(TREE(.symbol = "laef"), "nearest: leaf");
}

static void deep_recursion_keeps_its_lines_short(void **state)
{
	u64 node = 0;

	begin("a", "one", 1);
	program("/no/app", "aa");
	for (size_t i = 0; i < DEEP_FRAMES; i++) {
		node = make_node(&maker, node, 1, 0x10, "again");
		make_samples(&maker, node, i % 1000 == 999);
	}
	make_close(&maker);
	for (int inverted = 0; inverted < 2; inverted++) {
		TREE(.inverted = inverted);
		assert_int_equal(row_count(), DEEP_FRAMES);
		assert_at("/rows/999/total_samples", "4");
		assert_at("/rows/3999/total_samples", "1");
		assert_says(" 3999: again\n");
		assert_true(strlen(text) < 100 * DEEP_FRAMES);
	}
}

static void branches_tell_running_from_waiting(void **state)
{
	make_server("a");
	TREE(.symbol = "handle");
	assert_pairs("symbol", "total_running_samples", "handle=30 mutex_lock=0 lock_wait=0 usleep=0 nanosleep=0 parse=30");
	assert_at("/rows/0/total_waiting_samples", "870");
	assert_says("1.67%   48.33%");
}

RUN_TESTS(IN_FOLDER(branches_follow_their_parent_the_largest_first), IN_FOLDER(what_is_folded_is_still_counted),
	  IN_FOLDER(a_function_can_be_the_root), IN_FOLDER(deep_recursion_keeps_its_lines_short),
	  IN_FOLDER(branches_tell_running_from_waiting))
