// SPDX-License-Identifier: GPL-2.0-only
/* The recorder of values, given made-up samples of this very process. */
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/value_load.h"
#include "producer/client.h"
#include "resolve/values.h"
#include "unit.h"

#define INSTRUCTIONS	30000
/* It adds one to the first register. */
#ifdef __aarch64__
#define INSTRUCTION	0x91000400
#define REGISTERS	33
#else
#define INSTRUCTION	0x01c08348
#define REGISTERS	17
#endif

static const u32 code[INSTRUCTIONS] __attribute__((section(".text.code"))) = {
	[0 ... INSTRUCTIONS - 1] = INSTRUCTION
};

static struct ev5_view view;
static struct ev5_producer producer = { .lookups = &ev5_client_lookups, .config.max_depth = 1 };
static struct ev5_objects objects;
static struct ev5_tasks tasks;
static struct ev5_stacks stacks;
static struct ev5_values *recorder;
static struct ev5_value_profile loaded;

struct moment {
	const void *pc;
	u64 value;
	u64 time;
	u32 thread;
	bool bare;
};

static void look_at_self(void)
{
	ev5_tasks_apply(&tasks, &(struct ev5_change){ .kind = EV5_CHANGE_FOUND, getpid() });
}

static int start(void **unused)
{
	view = (struct ev5_view){ .source = 1, .images.profile = &view.profile };
	ev5_profile_init(&view.profile);
	producer.arch = ev5_native_arch();
	objects = (struct ev5_objects){ &view.profile, &producer };
	tasks = (struct ev5_tasks){ &objects };
	look_at_self();
	ev5_stacks_init(&stacks, &tasks, NULL);
	recorder = ev5_values_create(&stacks);
	return 0;
}

static int finish(void **unused)
{
	ev5_value_profile_free(&loaded);
	ev5_values_free(recorder);
	ev5_stacks_free(&stacks);
	ev5_tasks_free(&tasks);
	ev5_objects_free(&objects);
	ev5_view_close(&view);
	return 0;
}

static void add(struct moment moment)
{
	size_t size = sizeof(struct ev5prof_sample) + (1 + REGISTERS) * sizeof(u64);
	struct ev5prof_sample *sample = ev5_alloc(1, size);
	struct ev5prof_part *part = (void *)sample->frames;
	u32 thread;

	*sample = (struct ev5prof_sample){
		.header = { moment.bare ? sizeof(*sample) : size, .time = moment.time },
		.pc = (uintptr_t)moment.pc,
		.pid = getpid(),
		.tid = getpid() + moment.thread,
		.mode = EV5PROF_MODE_USER,
	};
	*part = (struct ev5prof_part){ EV5PROF_PART_REGISTERS, REGISTERS };
	part->words[0] = moment.value;
	part->words[REGISTERS - 1] = (uintptr_t)moment.pc;
	ev5_values_add(recorder, sample, 1, ev5_stacks_add(&stacks, sample, &thread));
	view.sums[1].samples++;
	free(sample);
}

/* Returns the first table of the instruction that was written first. */
static const struct ev5_value_table *load(void)
{
	ev5_values_write(recorder);
	ev5_values_load(&loaded, &view);
	assert_int_equal(loaded.unwritten, 0);
	return loaded.sites.count ? loaded.sites.at->tables.at : NULL;
}

static void strides_stay_within_a_thread_and_go_forward_in_time(void **unused)
{
	static const u64 times[] = { 5, 6, 7, 1, 2, 3 };
	const struct ev5_operand *operand;

	for (size_t i = 0; i < COUNT_OF(times); i++)
		for (u32 thread = 0; thread < 2; thread++)
			add((struct moment){ code, 48 * times[i] + thread, times[i], thread });
	operand = &load()->operand;
	assert_int_equal(operand->samples, 12);
	assert_int_equal(operand->spacing, 48);
	assert_int_equal(operand->rising_strides, 8);
	assert_int_equal(operand->falling_strides, 0);
}

static void writes_add_up(void **unused)
{
	for (int i = 0; i < 3; i++) {
		add((struct moment){ code, 7 });
		add((struct moment){ code, .bare = true });
		ev5_values_write(recorder);
	}
	assert_int_equal(load()->values.at->least, 3);
	assert_int_equal(loaded.gaps[EV5_NO_REGISTERS], 3);
}

static void anonymous_code_is_not_decoded(void **unused)
{
	void *copy = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(copy, code, 4096);
	look_at_self();
	add((struct moment){ copy });
	assert_null(load());
	assert_int_equal(loaded.gaps[EV5_NO_CODE], 1);
	munmap(copy, 4096);
}

static void cold_instructions_give_way_to_one_that_turns_hot_late(void **unused)
{
	const struct ev5_site_values *hottest;

	for (size_t i = 1; i < INSTRUCTIONS; i++) {
		add((struct moment){ &code[i], i, i, i % 3 });
		add((struct moment){ &code[i], i, i, 3 + i % 3 });
		if (i >= 20000 && i % 100 == 0)
			add((struct moment){ code, 7, i });
	}
	load();
	assert_in_range(loaded.sites.count, EV5_MAX_SITES / 2, EV5_MAX_SITES);
	assert_int_equal(loaded.gaps[EV5_CROWDED_OUT], 2 * (INSTRUCTIONS - loaded.sites.count));
	hottest = loaded.sites.at;
	assert_int_equal(hottest->site.samples, 100);
	assert_true(ev5_is_invariant(hottest->tables.at));
}

#define FRESH(test)	cmocka_unit_test_setup_teardown(test, start, finish)

RUN_TESTS(FRESH(strides_stay_within_a_thread_and_go_forward_in_time),
	  FRESH(writes_add_up),
	  FRESH(anonymous_code_is_not_decoded),
	  FRESH(cold_instructions_give_way_to_one_that_turns_hot_late))
