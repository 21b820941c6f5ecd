// SPDX-License-Identifier: GPL-2.0-only
/* Writes, into the current folder, the profiles that no small recording would give. */
#include "base/quantity.h"
#include "maker.h"

#define INTERVAL	1000000
#define KERNEL_TEXT	0xffffffff81000000ULL
#define WIDE_STACKS	100000
#define WIDE_FUNCTIONS	20000
#define DEEP_FRAMES	1024

static void open_profile(struct maker *maker, const char *path, const char *host)
{
	make_open(maker, path, host, NS_PER_S);
	make_source(maker, "time", EV5PROF_SOURCE_TIME_UNIT, INTERVAL);
}

static void add_synthetic_source(struct maker *maker, u64 node, u64 other_node)
{
	ev5_profile_add(&maker->profile, EV5_ACCOUNTS, &(struct ev5_account){
		.source = 1, .taken = 1007, .kept = 1000, .lost_full = 7
	});
	make_source(maker, "loads", EV5PROF_SOURCE_SYNTHETIC, 256);
	ev5_source_at(&maker->profile, 2)->number++;
	make_samples(maker, node, 10);
	make_samples(maker, other_node, 30);
}

/* 1000 samples of every kind of frame, with names that are out to do harm. */
static void forge_awkward(void)
{
	struct maker maker, *m = &maker;
	u64 app, kernel, jit, top, parse, draw, cut;

	open_profile(m, "awkward.data", "<i>host</i>");
	ev5_profile_set_text(&m->profile, EV5_FACT_COMMAND, "app <!--<script>");
	ev5_profile_set_number(&m->profile, EV5_FACT_CPU_TIME, 7 * NS_PER_S);
	ev5_profile_note(&m->profile, "<img src=note onerror=alert(2)>");
	app = make_object(m, EV5_OBJECT_FILE, "/nowhere/app", "0123456789abcdef");
	kernel = make_object(m, EV5_OBJECT_KERNEL, "[kernel]", "a-boot");
	jit = make_object(m, EV5_OBJECT_ANONYMOUS, "[anon]", "");
	top = make_node(m, 0, app, 0x1000, "main");
	parse = make_node(m, top, app, 0x1010, "parse");
	draw = make_node(m, top, app, 0x1020, "draw");
	make_samples(m, make_node(m, parse, app, 0x1030, "</script><img src=x onerror=alert(1)>"), 400);
	make_samples(m, make_node(m, parse, kernel, KERNEL_TEXT, "read_pages"), 150);
	make_samples(m, parse, 50);
	make_samples(m, make_node(m, draw, kernel, KERNEL_TEXT + 16, "write_pages"), 120);
	make_samples(m, make_node(m, draw, jit, 0x7000, "shade \033[31m\xff\n\"\\;"), 100);
	make_samples(m, make_node(m, draw, app, 0x1040, "描画描画描画描画描画描画描画描画描画描画描画描画"),
		     80);
	cut = make_node(m, 0, make_object(m, EV5_OBJECT_CUT, "[cut]", ""), 0, NULL);
	make_samples(m, make_node(m, cut, app, 0x1050, "orphan"), 60);
	make_samples(m, make_node(m, 0, make_object(m, EV5_OBJECT_AMBIGUOUS, "[ambiguous]", ""), 0, NULL),
		     25);
	make_samples(m, make_node(m, 0, make_object(m, EV5_OBJECT_TRACE, "[trace]", ""), 0x1010, NULL),
		     15);
	add_synthetic_source(m, parse, draw);
	make_close(m);
}

/* Hosts whose process ids, paths and addresses agree, and whose code does not. */
static void forge_host(const char *host, const char *build_id, u64 samples)
{
	static const u64 kinds[] = { EV5_OBJECT_FILE, EV5_OBJECT_ANONYMOUS, EV5_OBJECT_KERNEL };
	static const char *const paths[] = { "/bin/sh", "[anon]", "[kernel]" };
	static const u64 addresses[] = { 0x5000, 0x5000, KERNEL_TEXT };
	struct maker maker, *m = &maker;

	open_profile(m, ev5_words("%s.data", host).text, host);
	make_thread(m, samples, 7, host);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		u64 object = make_object(m, kinds[i], paths[i], i == 1 ? "" : build_id);

		make_samples(m, make_node(m, 0, object, addresses[i], ev5_words("%s%zu", host, i).text),
			     samples + i);
	}
	make_close(m);
}

/* Each stack spells its number in binary, and so has a path of its own. */
static void forge_wide(void)
{
	u64 *nodes = ev5_alloc(2 * WIDE_STACKS, sizeof(*nodes)), app;
	struct maker maker, *m = &maker;

	open_profile(m, "wide.data", "host");
	app = make_object(m, EV5_OBJECT_FILE, "/nowhere/app", "01");
	for (u64 id = 1; id < 2 * WIDE_STACKS; id++) {
		u64 function = id % WIDE_FUNCTIONS;

		nodes[id] = make_node(m, nodes[id / 2], app, 16 * function,
				      ev5_words("function_%llu", function).text);
		make_samples(m, nodes[id], id >= WIDE_STACKS);
	}
	make_close(m);
	free(nodes);
}

/* More commands, cgroups and stacks than a store takes, with long names. */
static void forge_fleet(void)
{
	struct maker maker, *m = &maker;
	u64 app, top;

	open_profile(m, "fleet.data", "web-1");
	ev5_profile_set_number(&m->profile, EV5_FACT_CONFIG_FLAGS, EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_CGROUP);
	app = make_object(m, EV5_OBJECT_FILE, "/nowhere/app", "01");
	top = make_node(m, 0, app, 16, "main");
	for (u64 id = 2; id < WIDE_FUNCTIONS; id++) {
		char name[512];

		make_thread(m, id, id, ev5_words("job-%llu", id).text);
		snprintf(name, sizeof(name), "/system.slice/docker-%064llx.scope", id);
		ev5_thread_at(&m->profile, m->thread)->cgroup = ev5_text_id(&m->profile, name);
		snprintf(name, sizeof(name), "template_%0400llu", id);
		make_samples(m, make_node(m, top, app, 16 * id, id == 2 ? "hot" : name), id == 2 ? 5000 : 1);
	}
	make_close(m);
}

static void forge_deep(const char *path, u64 samples)
{
	struct maker maker, *m = &maker;
	u64 app, node = 0;

	open_profile(m, path, "host");
	app = make_object(m, EV5_OBJECT_FILE, "/nowhere/app", "01");
	for (u64 depth = 1; depth <= DEEP_FRAMES; depth++)
		node = make_node(m, node, app, 16 * depth, ev5_words("level_%llu", depth).text);
	make_samples(m, node, samples);
	make_close(m);
}

int main(void)
{
	forge_awkward();
	forge_host("north", "aaaa", 10);
	forge_host("south", "bbbb", 20);
	forge_wide();
	forge_fleet();
	forge_deep("deep.data", 5);
	forge_deep("empty.data", 0);
	return 0;
}
