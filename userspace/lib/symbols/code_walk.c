// SPDX-License-Identifier: LGPL-2.1-or-later
#include "arch/disassemble.h"
#include "symbols/code_walk.h"

#define MAX_INSTRUCTIONS	8192
#define RETURN_BYTES		8
#define FRAME_POINTER		6
/* In place of a depth, after the stack pointer has moved by what only the run would show. */
#define UNKNOWN			UINT32_MAX

struct walker {
	const struct ev5_binary *binary;
	struct ev5_disassembler disassembler;
	struct ev5_instruction now;
	size_t steps;
};

/* On one path through a function. */
struct state {
	u64 address;
	u32 depth;
	/* Zero while there is none. */
	u32 frame_depth;
	u32 saved[EV5_WALK_REGISTERS];
};

static bool decode(struct walker *walker, u64 address)
{
	struct ev5_code code = { .address = address, .machine = walker->binary->machine };

	code.available = ev5_binary_read(walker->binary, address, code.bytes, sizeof(code.bytes));
	ev5_disassemble_code(&walker->disassembler, &code, &walker->now);
	return walker->now.length && !walker->now.may_be_longer && walker->steps++ < MAX_INSTRUCTIONS;
}

static bool begins(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static const char *without_prefix(const char *text)
{
	return begins(text, "bnd ") || begins(text, "rep ") || begins(text, "repz ") || begins(text, "notrack ") ? strchr(text, ' ') + 1 : text;
}

static bool ends_path(const char *text)
{
	text = without_prefix(text);
	return begins(text, "ret") || begins(text, "jmp") || begins(text, "ud2") || begins(text, "hlt") || begins(text, "b ") ||
	       begins(text, "br");
}

/* Zero unless it is a direct branch, and no call. */
static u64 target_of(const char *text)
{
	const char *operand = strrchr(text, ' ');

	text = without_prefix(text);
	if (!operand || !(*text == 'j' || begins(text, "b ") || begins(text, "b.") || begins(text, "cb") || begins(text, "tb")))
		return 0;
	return strtoull(operand + 1 + (operand[1] == '#'), NULL, 16);
}

u64 ev5_code_end(const struct ev5_binary *binary, u64 start, u64 limit)
{
	struct walker walker = { binary };
	u64 at = start, farthest = start;

	while (at < limit && decode(&walker, at)) {
		const char *text = walker.now.text;

		at += walker.now.length;
		/* A jump may be to another function. */
		if (!ends_path(text) && target_of(text) < limit)
			farthest = ev5_max(farthest, target_of(text));
		if (ends_path(text) && farthest < at)
			break;
	}
	ev5_disassembler_free(&walker.disassembler);
	return at == start ? limit : ev5_min(at, limit);
}

/* DWARF's number for a register that a function must keep, or zero. */
static size_t kept_register(const char *name)
{
	static const char *const names[EV5_WALK_REGISTERS] = { [3] = "%rbx", [6] = "%rbp", [12] = "%r12", "%r13", "%r14", "%r15" };

	for (size_t number = 0; number < COUNT_OF(names); number++)
		if (names[number] && !strcmp(name, names[number]))
			return number;
	return 0;
}

static void move_stack(struct state *state, s64 bytes)
{
	state->depth = state->depth == UNKNOWN ? UNKNOWN : state->depth + bytes;
}

static void pop(struct state *state, size_t number)
{
	if (state->saved[number] == state->depth)
		state->saved[number] = 0;
	state->frame_depth = number == FRAME_POINTER && !state->saved[number] ? 0 : state->frame_depth;
	move_stack(state, -RETURN_BYTES);
}

static void write_stack_pointer(struct state *state, const char *text)
{
	const char *operand = strchr(text, ' ') + 1;
	char *rest;
	s64 number = (s64)strtoull(operand + (*operand == '$'), &rest, 0);

	if (begins(text, "subq $") || begins(text, "addq $"))
		move_stack(state, *text == 's' ? number : -number);
	else if (begins(text, "leaq ") && begins(rest, "(%rsp)"))
		move_stack(state, -number);
	else if (state->frame_depth && (begins(text, "movq %rbp") || (begins(text, "leaq ") && begins(rest, "(%rbp)"))))
		state->depth = state->frame_depth - number;
	else if (!begins(text, "cmp") && !begins(text, "test"))
		state->depth = UNKNOWN;
}

static void execute(struct state *state, const char *text)
{
	const char *last = (strrchr(text, ' ') ?: text - 1) + 1;
	size_t number = kept_register(last);

	if (begins(text, "push")) {
		move_stack(state, RETURN_BYTES);
		if (number && !state->saved[number] && state->depth != UNKNOWN)
			state->saved[number] = state->depth;
	} else if (begins(text, "pop") && !begins(text, "popcnt")) {
		pop(state, number);
	} else if (begins(text, "leave")) {
		state->depth = state->frame_depth ?: UNKNOWN;
		pop(state, FRAME_POINTER);
	} else if (!strcmp(text, "movq %rsp, %rbp")) {
		state->frame_depth = state->depth == UNKNOWN ? 0 : state->depth;
	} else if (!strcmp(last, "%rsp")) {
		write_stack_pointer(state, text);
	} else if (number == FRAME_POINTER && !begins(text, "cmp") && !begins(text, "test")) {
		state->frame_depth = 0;
	}
}

struct search {
	u64 start;
	u64 end;
	u64 wanted;
	/* From an instruction to its length. */
	struct ev5_map seen;
	DECLARE_ARRAY(struct state) waiting;
	/* At a jump through a table, from which any instruction may be reached that nothing else reaches. */
	struct state at_switch;
};

/* Returns whether the path has arrived. */
static bool follow(struct walker *walker, struct search *search, struct state *state)
{
	for (; state->address - search->start < search->end - search->start; state->address += walker->now.length) {
		const char *text = walker->now.text;

		if (ev5_map_get(&search->seen, state->address, 0) || !decode(walker, state->address))
			return false;
		*ev5_map_at(&search->seen, state->address, 0) = walker->now.length;
		if (search->wanted - state->address < walker->now.length)
			return true;
		execute(state, text);
		if (target_of(text)) {
			*ev5_push(&search->waiting) = *state;
			search->waiting.at[search->waiting.count - 1].address = target_of(text);
		} else if (begins(without_prefix(text), "jmp") && (state->depth > RETURN_BYTES || !search->at_switch.depth)) {
			search->at_switch = *state;
		}
		if (ends_path(text))
			return false;
	}
	return false;
}

static bool follow_all(struct walker *walker, struct search *search, struct state *state)
{
	while (!follow(walker, search, state)) {
		if (!search->waiting.count)
			return false;
		*state = search->waiting.at[--search->waiting.count];
	}
	return true;
}

static bool follow_cases(struct walker *walker, struct search *search, struct state *state)
{
	for (u64 at = search->start, length = 1; search->at_switch.depth && length && at < search->end; at += length) {
		*state = search->at_switch;
		state->address = at;
		if (follow_all(walker, search, state))
			return true;
		length = ev5_map_get(&search->seen, at, 0);
	}
	return false;
}

bool ev5_walk_frame(const struct ev5_binary *binary, u64 start, u64 end, u64 address, struct ev5_walked_frame *frame)
{
	struct search search = { start, end, address };
	struct state state = { start, RETURN_BYTES };
	struct walker walker = { binary };
	bool has_arrived = follow_all(&walker, &search, &state) || follow_cases(&walker, &search, &state);

	*frame = (struct ev5_walked_frame){ state.frame_depth ?: state.depth, state.frame_depth };
	memcpy(frame->saved, state.saved, sizeof(state.saved));
	ev5_disassembler_free(&walker.disassembler);
	ev5_map_free(&search.seen);
	free(search.waiting.at);
	return has_arrived && frame->depth >= RETURN_BYTES && frame->depth < INT32_MAX;
}
