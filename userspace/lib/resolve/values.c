// SPDX-License-Identifier: LGPL-2.1-or-later
#include "arch/inputs.h"
#include "profile/value_table.h"
#include "resolve/values.h"

/* Beyond this many pairs of a thread and an instruction, each loses one stride. */
#define MAX_VISITS	32768

struct operand {
	struct ev5_input input;
	struct ev5_value_table table;
};

struct site {
	struct ev5_site row;
	/* Never reused, so that a visit cannot outlive its site and meet another. */
	u64 serial;
	/* NULL if it was not decoded, and then @gap says why. */
	char *instruction;
	enum ev5_value_gap_cause gap;
	size_t count;
	struct operand at[];
};

/* A thread's last sample at a site. */
struct visit {
	u64 time;
	bool known[EV5_MAX_INPUTS];
	u64 values[EV5_MAX_INPUTS];
};

struct ev5_values {
	struct ev5_stacks *stacks;
	struct ev5_profile *profile;
	struct ev5_decoder decoder;
	struct ev5_disassembler disassembler;
	struct ev5_binary *kernel_core;
	bool kernel_core_sought;
	DECLARE_ARRAY(struct site *) sites;
	/* A source and a location to their site. */
	struct ev5_map site_at;
	u64 serials;
	DECLARE_ARRAY(struct visit) visits;
	/* A site's serial and a thread's row to their place in @visits, plus one. */
	struct ev5_map visit_at;
	u64 gaps[1 + EV5PROF_COUNTERS][EV5_VALUE_GAP_CAUSES];
};

struct ev5_values *ev5_values_create(struct ev5_stacks *stacks)
{
	struct ev5_values *values = ev5_alloc(1, sizeof(*values));

	values->stacks = stacks;
	values->profile = stacks->profile;
	return values;
}

static const struct ev5_binary *kernel_core(struct ev5_values *values)
{
	if (!values->kernel_core_sought)
		values->kernel_core = ev5_binary_open("/proc/kcore");
	values->kernel_core_sought = true;
	return values->kernel_core;
}

/* Anonymous code is not read: by now a JIT may have put other code there. */
static bool read_code(struct ev5_values *values, u64 location_row, u64 pc, struct ev5_code *code)
{
	const struct ev5_location *location = ev5_location_at(values->profile, location_row);
	const struct ev5_binary *binary;

	code->address = pc;
	if (location->mode == EV5PROF_MODE_USER) {
		const struct ev5_area *area = ev5_process_area(values->stacks->tasks->last->process, pc);

		binary = area && area->object ? ev5_objects_binary(values->stacks->tasks->objects, area->object) : NULL;
		if (!binary || ev5_binary_was_touched(binary) ||
		    !ev5_binary_address(binary, location->offset, &code->address))
			return false;
	} else {
		binary = kernel_core(values);
		if (!binary)
			return false;
	}
	code->machine = binary->machine;
	code->available = ev5_binary_read(binary, code->address, code->bytes, sizeof(code->bytes));
	return code->available;
}

static struct site *create_site(struct ev5_values *values, u32 source, u64 location, u64 pc)
{
	struct ev5_inputs inputs = {};
	struct ev5_code code = {};
	bool has_code = read_code(values, location, pc, &code);
	bool decoded = has_code && ev5_decode_inputs(&values->decoder, &code, &inputs);
	struct site *site = ev5_alloc(1, sizeof(*site) + inputs.count * sizeof(site->at[0]));
	struct ev5_instruction instruction;

	site->row = (struct ev5_site){ source, location };
	site->serial = ++values->serials;
	site->gap = has_code ? EV5_NOT_DECODED : EV5_NO_CODE;
	if (!decoded)
		return site;
	ev5_disassemble_code(&values->disassembler, &code, &instruction);
	site->instruction = ev5_copy(instruction.text);
	ev5_each(input, &inputs)
		site->at[site->count++] = (struct operand){
			*input, { .operand = { .type = input->type, .bits = input->bits } }
		};
	return site;
}

static void free_site(struct site *site)
{
	ev5_each(operand, site)
		ev5_value_table_free(&operand->table);
	free(site->instruction);
	free(site);
}

/* Of equals the older goes, having had longer to earn its place. */
static int compare_heat(const void *left, const void *right)
{
	const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;

	return ev5_compare(b->row.samples, a->row.samples) ?: ev5_compare(b->serial, a->serial);
}

static void drop_cold_sites(struct ev5_values *values)
{
	qsort(values->sites.at, values->sites.count, sizeof(struct site *), compare_heat);
	while (values->sites.count > EV5_MAX_SITES / 2) {
		struct site *site = values->sites.at[--values->sites.count];

		values->gaps[site->row.source][EV5_CROWDED_OUT] += site->row.samples;
		ev5_map_remove(&values->site_at, site->row.source, site->row.location);
		free_site(site);
	}
}

static struct site *site_for(struct ev5_values *values, u32 source, u32 node, u64 pc)
{
	u64 location = ev5_node_at(values->profile, node)->location;
	struct site *site = (void *)ev5_map_get(&values->site_at, source, location);

	if (site)
		return site;
	if (values->sites.count == EV5_MAX_SITES)
		drop_cold_sites(values);
	site = create_site(values, source, location, pc);
	*ev5_push(&values->sites) = site;
	*ev5_map_at(&values->site_at, source, location) = (uintptr_t)site;
	return site;
}

static void forget_visits(struct ev5_values *values)
{
	values->visits.count = 0;
	ev5_map_free(&values->visit_at);
}

static struct visit *visit_for(struct ev5_values *values, const struct site *site, u32 thread)
{
	u64 id = ev5_map_get(&values->visit_at, site->serial, thread);

	if (!id) {
		if (values->visits.count == MAX_VISITS)
			forget_visits(values);
		*ev5_push(&values->visits) = (struct visit){};
		id = values->visits.count;
		*ev5_map_at(&values->visit_at, site->serial, thread) = id;
	}
	return &values->visits.at[id - 1];
}

static void add_operands(struct site *site, struct visit *visit, u64 time,
			 const struct ev5_registers *registers)
{
	/* Rings are read in turn, so after a migration an earlier sample can come later. */
	bool in_order = time >= visit->time;

	visit->time = time;
	for (size_t i = 0; i < site->count; i++) {
		bool follows = in_order && visit->known[i];
		u64 previous = visit->values[i];

		visit->known[i] = ev5_input_value(&site->at[i].input, registers, &visit->values[i]);
		if (visit->known[i])
			ev5_value_table_add(&site->at[i].table, visit->values[i],
					    follows ? &previous : NULL);
	}
}

void ev5_values_add(struct ev5_values *values, const struct ev5prof_sample *sample, u32 source_row,
		    u32 node)
{
	struct ev5_registers registers = {
		ev5_sample_part(sample, EV5PROF_PART_REGISTERS),
		ev5_sample_part(sample, EV5PROF_PART_FP_REGISTERS),
	};
	struct site *site;

	if (sample->flags & EV5PROF_SAMPLE_IDLE)
		return;
	if (!registers.general || !registers.general->length || sample->flags & EV5PROF_SAMPLE_FED) {
		values->gaps[source_row][EV5_NO_REGISTERS]++;
		return;
	}
	site = site_for(values, source_row, node, sample->pc);
	if (!site->instruction) {
		values->gaps[source_row][site->gap]++;
		return;
	}
	site->row.samples++;
	if (site->count)
		add_operands(site, visit_for(values, site, values->stacks->tasks->last->row),
			     sample->header.time, &registers);
}

static void write_site(struct ev5_profile *profile, struct site *site)
{
	u64 row;

	site->row.instruction = ev5_text_id(profile, site->instruction);
	row = ev5_profile_add(profile, EV5_SITES, &site->row);
	ev5_each(operand, site) {
		operand->table.operand.name = ev5_text_id(profile, operand->input.name);
		if (operand->table.operand.samples)
			ev5_value_table_write(&operand->table, profile, row);
	}
}

static void forget_sites(struct ev5_values *values)
{
	ev5_each(site, &values->sites)
		free_site(*site);
	values->sites.count = 0;
	ev5_map_free(&values->site_at);
	forget_visits(values);
}

void ev5_values_write(struct ev5_values *values)
{
	ev5_each(site, &values->sites)
		if ((*site)->row.samples)
			write_site(values->profile, *site);
	forget_sites(values);
	for (u64 source = 1; source < COUNT_OF(values->gaps); source++)
		for (u64 cause = 0; cause < EV5_VALUE_GAP_CAUSES; cause++)
			if (values->gaps[source][cause])
				ev5_profile_add(values->profile, EV5_VALUE_GAPS, &(struct ev5_value_gap){
					source, cause, values->gaps[source][cause]
				});
	memset(values->gaps, 0, sizeof(values->gaps));
}

void ev5_values_free(struct ev5_values *values)
{
	if (!values)
		return;
	forget_sites(values);
	ev5_decoder_free(&values->decoder);
	ev5_disassembler_free(&values->disassembler);
	ev5_binary_close(values->kernel_core);
	free(values->sites.at);
	free(values->visits.at);
	free(values);
}
