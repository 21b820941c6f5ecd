// SPDX-License-Identifier: GPL-2.0-only
/* Writes, into the current folder, profiles whose times, states and changes the page's tests know. */
#include "base/quantity.h"
#include "maker.h"
#include "random.h"

#define STALL_FROM_MS	2000
#define STALL_MS	80
#define WHOLE_MS	4000
#define SWARM_THREADS	10000
#define QUIET_FUNCTIONS	150
#define PID		100

static struct maker maker;
static struct ev5_map nodes;
static unsigned long long seed = 21164;
static u64 app, libc;

static void open_profile(const char *path, u64 config_flags)
{
	make_open(&maker, path, "host", NS_PER_S);
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT, NS_PER_MS);
	ev5_profile_set_number(&maker.profile, EV5_FACT_CONFIG_FLAGS, EV5PROF_CONFIG_USER_FRAMES | config_flags);
	ev5_profile_set_text(&maker.profile, EV5_FACT_COMMAND, "app");
	app = make_object(&maker, EV5_OBJECT_FILE, "/nowhere/app", "01");
	libc = make_object(&maker, EV5_OBJECT_FILE, "/nowhere/libc.so.6", "02");
	ev5_map_free(&nodes);
}

/* From names with semicolons between them, outermost first. The library's begin with an underscore. */
static u64 stack(const char *names)
{
	char *copy = ev5_copy(names), *rest = copy;
	u64 node = 0;

	while (rest) {
		const char *name = strsep(&rest, ";");
		u64 text = ev5_text_id(&maker.profile, name), *known = ev5_map_at(&nodes, node, text);

		*known = *known ?: make_node(&maker, node, *name == '_' ? libc : app, 16 * text, name);
		node = *known;
	}
	free(copy);
	return node;
}

static u64 thread(u64 tid, const char *name, enum ev5prof_state state, u64 waker)
{
	return ev5_profile_add(&maker.profile, EV5_THREADS, &(struct ev5_thread){
		PID, tid, ev5_text_id(&maker.profile, "app"), ev5_text_id(&maker.profile, name),
		.state = state, .waker = waker
	});
}

static void sample(u64 row, u64 ms, const char *names)
{
	maker.thread = row;
	maker.ns = ms * NS_PER_MS;
	make_samples(&maker, stack(names), 1);
}

static bool is_in_stall(u64 ms)
{
	return ms >= STALL_FROM_MS && ms < STALL_FROM_MS + STALL_MS;
}

static const char *usual_work(void)
{
	static const char *const stacks[] = {
		"main;serve;parse", "main;serve;parse", "main;serve;parse;lex", "main;serve;parse;lex",
		"main;serve;render", "main;serve;render;_memcpy", "main;serve;_write",
	};

	return stacks[random_below(&seed, COUNT_OF(stacks))];
}

/* A thread that is always busy, so that only its stacks tell the stall. */
static void forge_stall(const char *path, const char *function)
{
	u64 server, helper;

	open_profile(path, 0);
	server = thread(PID, "server", EV5PROF_RUNNING, 0);
	helper = thread(PID + 1, "helper", EV5PROF_RUNNING, 0);
	for (u64 ms = 0; ms < WHOLE_MS; ms++) {
		if (ms < WHOLE_MS / 4)
			sample(helper, ms, "help;compress");
		sample(server, ms, !is_in_stall(ms) ? usual_work() :
				   ev5_words("main;serve;%s%s", function, ms % 4 ? "" : ";_memcpy").text);
	}
	make_close(&maker);
}

/* The holder sleeps with a mutex, for which the client waits. A pool of four never has work. */
static void forge_waits(void)
{
	u64 holder, holder_asleep, client, client_runnable, client_held, pool[4];

	open_profile("waits.data", EV5PROF_CONFIG_WALL);
	holder = thread(PID, "holder", EV5PROF_RUNNING, 0);
	holder_asleep = thread(PID, "holder", EV5PROF_ASLEEP, 0);
	client = thread(PID + 1, "client", EV5PROF_RUNNING, 0);
	client_runnable = thread(PID + 1, "client", EV5PROF_RUNNABLE, 0);
	client_held = thread(PID + 1, "client", EV5PROF_ASLEEP, holder);
	for (u64 i = 0; i < COUNT_OF(pool); i++)
		pool[i] = thread(PID + 2 + i, ev5_words("pool-%llu", i).text, EV5PROF_ASLEEP, 0);
	for (u64 ms = 0; ms < WHOLE_MS; ms++) {
		for (u64 i = 0; i < COUNT_OF(pool); i++)
			sample(pool[i], ms, "work;take_job;_cond_wait");
		if (is_in_stall(ms)) {
			sample(holder_asleep, ms, "main;serve;flush_log;_nanosleep");
			sample(client_held, ms, "ask;_mutex_lock");
		} else {
			sample(holder, ms, usual_work());
			sample(ms < WHOLE_MS / 4 ? client_runnable : client, ms, "ask;encode");
		}
	}
	make_close(&maker);
}

static void forge_swarm(void)
{
	open_profile("swarm.data", 0);
	for (u64 i = 0; i < SWARM_THREADS; i++)
		sample(thread(PID + i, ev5_words("job-%llu", i).text, EV5PROF_RUNNING, 0), i,
		       i == SWARM_THREADS - 1 ? "main;last_job" : "main;job");
	make_close(&maker);
}

/* More samples than a page keeps singly. */
static void forge_long(void)
{
	open_profile("long.data", 0);
	make_samples(&maker, stack("main;early"), 2000000);
	make_samples(&maker, stack("main;late"), 500000);
	make_close(&maker);
}

static void forge_recursion(void)
{
	open_profile("recursion.data", 0);
	make_samples(&maker, stack("main"), 20);
	make_samples(&maker, stack("main;walk"), 30);
	make_samples(&maker, stack("main;walk;visit;walk"), 30);
	make_samples(&maker, stack("main;walk;visit;walk;Leaf"), 20);
	make_close(&maker);
}

/* The wrapper itself shrinks, while with what it calls it grows. */
static void forge_side(const char *path, bool is_after)
{
	open_profile(path, 0);
	ev5_profile_set_number(&maker.profile, EV5_FACT_ENDING, EV5_ENDED_ITSELF);
	make_samples(&maker, stack("main;wrapper"), is_after ? 1000 : 3000);
	make_samples(&maker, stack("main;wrapper;inner"), is_after ? 6000 : 2000);
	make_samples(&maker, stack("main;exploded"), is_after ? 1300 : 1);
	make_samples(&maker, stack("main;steady"), 2000);
	make_samples(&maker, stack("main;a_rather_long_name_that_makes_an_expression_backtrack_for_ever"), 500);
	make_samples(&maker, stack(is_after ? "main;arrived" : "main;departed"), 800);
	for (int i = 0; i < QUIET_FUNCTIONS; i++)
		make_samples(&maker, stack(ev5_words("main;quiet_%d", i).text), is_after);
	for (int i = 0; i < 3; i++)
		ev5_profile_note(&maker.profile, "note %d is long, and so needs several lines on a narrow screen, of which none may be cut off", i);
	make_close(&maker);
}

/* Its one function takes as long as before, but now by waiting. */
static void forge_poller(const char *path, enum ev5prof_state state)
{
	open_profile(path, EV5PROF_CONFIG_WALL);
	make_samples(&maker, stack("main"), 1000);
	make_state(&maker, maker.thread, state, 0);
	make_samples(&maker, stack("main;fetch"), 1000);
	make_close(&maker);
}

int main(void)
{
	forge_stall("stall.data", "rehash");
	forge_stall("slow-call.data", "render");
	forge_long();
	forge_waits();
	forge_swarm();
	forge_recursion();
	forge_side("old.data", false);
	forge_side("new.data", true);
	forge_poller("spinning.data", EV5PROF_RUNNING);
	forge_poller("sleeping.data", EV5PROF_ASLEEP);
	return 0;
}
