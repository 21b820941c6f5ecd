// SPDX-License-Identifier: GPL-2.0-only
/*
 * varied BINARY SAMPLES STACKS FILE: makes up a seeded profile of a large program. Its
 * frames are real calls and instructions of BINARY; which calls which is left to chance.
 */
#include "arch/disassemble.h"
#include "base/quantity.h"
#include "maker.h"
#include "naming/images.h"
#include "random.h"
#include "symbols/symtab.h"

#define CPUS		8
#define THREADS		16
#define PID		1000
#define LOAD_ADDRESS	0x555555554000
#define INTERVAL_NS	250000
#define MAX_DEPTH	40
#define MAX_NEW_FRAMES	8

struct offsets {
	u64 *at;
	size_t count;
	size_t capacity;
};

struct function {
	struct offsets instructions;
	/* The places to which its calls return. */
	struct offsets returns;
};

static struct maker maker;
static DECLARE_ARRAY(struct function) functions;
static DECLARE_ARRAY(u32) stacks;
static struct ev5_map locations, nodes;
static unsigned long long seed = 21164;

static void describe_program(const struct ev5_binary *binary)
{
	struct ev5_profile *profile = &maker.profile;
	u64 object = make_object(&maker, EV5_OBJECT_FILE, binary->path, binary->build_id);

	ev5_object_at(profile, object)->machine = binary->machine;
	ev5_each(segment, &binary->segments)
		ev5_profile_add(profile, EV5_SEGMENTS, &(struct ev5_segment){
			object, segment->offset, segment->address, segment->size
		});
	ev5_profile_add(profile, EV5_MAPPINGS,
			&(struct ev5_mapping){ PID, object, LOAD_ADDRESS, binary->size });
	for (u64 tid = PID; tid < PID + THREADS; tid++)
		make_thread(&maker, PID, tid, "varied");
}

/* In a position-independent program, code has the same offset as address. */
static void find_functions(struct ev5_images *images)
{
	struct ev5_disassembler disassembler = {};
	struct ev5_symtab symtab = {};

	ev5_symtab_load_elf(&symtab, ev5_images_binary(images, 1));
	ev5_each(range, &symtab.ranges) {
		struct ev5_instruction instruction = { 1 };
		struct function function = {};

		for (u64 at = range->start; at < range->end && instruction.length; at += instruction.length) {
			ev5_disassemble(&disassembler, images, 1, at, &instruction);
			*ev5_push(&function.instructions) = at;
			if (!strncmp(instruction.text, "call", 4) || !strncmp(instruction.text, "bl", 2))
				*ev5_push(&function.returns) = at + instruction.length;
		}
		if (function.returns.count)
			*ev5_push(&functions) = function;
	}
}

static u64 node_for(u64 caller, const struct offsets *choices, enum ev5_location_kind kind)
{
	u64 offset = choices->at[random_below(&seed, choices->count)];
	u64 *location = ev5_map_at(&locations, offset, kind), *node;

	*location = *location ?: ev5_profile_add(&maker.profile, EV5_LOCATIONS, &(struct ev5_location){
		1, offset, kind, EV5PROF_MODE_USER
	});
	node = ev5_map_at(&nodes, caller, *location);
	*node = *node ?: ev5_profile_add(&maker.profile, EV5_NODES,
					 &(struct ev5_node){ caller, *location });
	return *node;
}

/* Each call has four functions that it may reach. */
static const struct function *callee_of(u64 node)
{
	u64 call = ev5_node_at(&maker.profile, node)->location;

	return &functions.at[ev5_hash(call, random_below(&seed, 4)) % functions.count];
}

/* It leaves the last few frames of an earlier stack, and goes its own way. */
static void add_stack(void)
{
	const struct ev5_profile *profile = &maker.profile;
	u64 node = stacks.count ? stacks.at[random_below(&seed, stacks.count)] : 0;
	size_t depth = 0, known = ev5_rows(profile, EV5_NODES);

	for (u64 left = 1 + random_below(&seed, MAX_NEW_FRAMES / 2); left; left--)
		node = ev5_node_at(profile, node)->caller;
	for (u64 outer = node; outer; outer = ev5_node_at(profile, outer)->caller)
		depth++;
	for (u64 more = random_below(&seed, MAX_NEW_FRAMES); more && ++depth < MAX_DEPTH; more--)
		node = node_for(node, &callee_of(node)->returns, EV5_AFTER_CALL);
	node = node_for(node, &callee_of(node)->instructions, EV5_AT_INSTRUCTION);
	if (node >= known)
		*ev5_push(&stacks) = node;
}

/* New stacks come at an even pace. Of the others, a tenth get half of the samples. */
static void add_samples(u64 samples, u64 distinct)
{
	struct ev5_run runs[CPUS] = {};

	for (u64 i = 0; i < samples; i++) {
		struct ev5_run *run = &runs[i % CPUS];
		double draw = (double)random_below(&seed, 1U << 30) / (1U << 30);
		size_t stack = (size_t)(draw * draw * draw * (double)stacks.count);

		while (stacks.count * samples < (i + 1) * distinct) {
			stack = stacks.count;
			add_stack();
		}
		run->source = 1;
		run->cpu = i % CPUS;
		maker.ns = i / CPUS * INTERVAL_NS + random_below(&seed, INTERVAL_NS / 8);
		ev5_run_add(maker.writer, run, stacks.at[stack],
			    maker.thread - (i % CPUS + i / 1000) % THREADS, maker.events, maker.ns);
	}
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		ev5_writer_take(maker.writer, &runs[cpu]);
}

static double mean_depth(void)
{
	u64 frames = 0;

	ev5_each(stack, &stacks)
		for (u64 node = *stack; node; node = ev5_node_at(&maker.profile, node)->caller)
			frames++;
	return (double)frames / (double)stacks.count;
}

int main(int argc, char **argv)
{
	struct ev5_binary *binary = argc == 5 ? ev5_binary_open(argv[1]) : NULL;
	struct ev5_images images = { &maker.profile };
	u64 samples, distinct;

	if (!binary || ev5_parse_number(argv[2], "SAMPLES", UINT32_MAX, &samples) ||
	    ev5_parse_number(argv[3], "STACKS", samples, &distinct) || !distinct) {
		fputs("usage: varied BINARY SAMPLES STACKS FILE\n", stderr);
		return 2;
	}
	make_open(&maker, argv[4], "bench", NS_PER_S);
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT | EV5PROF_SOURCE_SYNTHETIC, INTERVAL_NS);
	describe_program(binary);
	find_functions(&images);
	add_samples(samples, distinct);
	ev5_name_locations(&images, NULL);
	printf("%llu samples in %zu stacks of %.1f frames, at %zu addresses of %zu functions\n", samples,
	       stacks.count, mean_depth(), locations.count, functions.count);
	make_close(&maker);
	return 0;
}
