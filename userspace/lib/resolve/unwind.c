// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/unwind.h"

static const struct ev5_rule no_rule;

void ev5_unwinder_forget(struct ev5_unwinder *unwinder)
{
	ev5_each_value(struct ev5_rule, rule, &unwinder->rules)
		ev5_rule_free(rule);
	ev5_map_free(&unwinder->rules);
	ev5_map_free(&unwinder->framings);
	ev5_map_free(&unwinder->returns);
}

void ev5_unwinder_free(struct ev5_unwinder *unwinder)
{
	ev5_unwinder_forget(unwinder);
	free(unwinder->callers.at);
}

/* NULL if such a task cannot be unwound. */
static const struct ev5_abi *abi_of(const struct ev5_unwinder *unwinder, bool narrow)
{
	return narrow ? unwinder->arch->narrow : &unwinder->arch->abi;
}

/* It may be at rest. */
static struct ev5_binary *binary_of(const struct ev5_process *process, const struct ev5_area *area)
{
	return area && area->object && !ev5_area_is_ambiguous(process, area) ? area->object->binary : NULL;
}

/* One of the unwinder's maps' values, for the code at @offset of @binary. */
static u64 *cached(struct ev5_map *map, const struct ev5_binary *binary, const struct ev5_abi *abi,
		   u64 offset)
{
	return ev5_map_at(map, (uintptr_t)binary + abi->word_bytes, offset);
}

/* NULL if there is no code at @pc. */
static const struct ev5_rule *rule_at(struct ev5_unwinder *unwinder,
				      const struct ev5_process *process, u64 pc,
				      const struct ev5_abi *abi)
{
	const struct ev5_area *area = ev5_process_area(process, pc);
	struct ev5_binary *binary = binary_of(process, area);
	u64 offset, address, *rule;

	if (!binary)
		return area ? &no_rule : NULL;
	offset = pc - area->start + area->offset;
	rule = cached(&unwinder->rules, binary, abi, offset);
	if (!*rule && ev5_binary_address(binary, offset, &address))
		*rule = (uintptr_t)ev5_rule_create(ev5_objects_binary(unwinder->objects, area->object), address, abi);
	else if (!*rule)
		*rule = (uintptr_t)ev5_rule_create(NULL, 0, abi);
	return (const void *)*rule;
}

struct ev5_framing ev5_unwind_framing(struct ev5_unwinder *unwinder, const struct ev5_process *process,
				      bool narrow, u64 pc)
{
	const struct ev5_abi *abi = abi_of(unwinder, narrow);
	const struct ev5_area *area = ev5_process_area(process, pc);
	struct ev5_binary *binary = binary_of(process, area);
	struct ev5_framing framing = { EV5_CHAIN_WHOLE };
	u64 offset, address, *packed;

	if (!binary || !abi || unwinder->objects->producer->has_true_chains)
		return framing;
	offset = pc - area->start + area->offset;
	packed = cached(&unwinder->framings, binary, abi, offset);
	if (*packed)
		return (struct ev5_framing){ (u16)(*packed >> 16), (u16)*packed };
	if (ev5_binary_address(binary, offset, &address) && ev5_objects_binary(unwinder->objects, area->object))
		framing = ev5_framing_at(binary, address, abi);
	*packed = 1ULL << 32 | (u64)framing.chain << 16 | framing.word;
	return framing;
}

/* For code without unwind tables, which is mostly a JIT's. */
static bool follow_frame_pointer(struct ev5_frame *frame)
{
	const struct ev5_abi *abi = frame->abi;
	u64 *registers = frame->registers;
	u64 record = registers[abi->fp], next;

	if (record < registers[abi->sp] || !ev5_frame_read(frame, record, &next) ||
	    !ev5_frame_read(frame, record + abi->word_bytes, &frame->pc))
		return false;
	registers[abi->fp] = next;
	registers[abi->sp] = record + 2ULL * abi->word_bytes;
	registers[abi->return_address] = frame->pc;
	return true;
}

/* One sample's way up its stack. */
struct walk {
	struct ev5_unwinder *unwinder;
	const struct ev5_process *process;
	struct ev5_frame *frame;
	u64 time;
	bool interrupted;
	/* Whether the last step had nothing to go by but a frame pointer, in a program's own code. */
	bool is_unproven;
};

static bool is_return_address(const struct walk *walk, u64 pc)
{
	const struct ev5_area *area = ev5_process_area(walk->process, pc - 1);
	struct ev5_binary *binary = binary_of(walk->process, area);
	u64 address, *verdict;

	if (!binary)
		return area;
	verdict = cached(&walk->unwinder->returns, binary, walk->frame->abi, pc - area->start + area->offset);
	if (!*verdict)
		*verdict = 1 + (ev5_binary_address(binary, pc - 1 - area->start + area->offset, &address) &&
				ev5_objects_binary(walk->unwinder->objects, area->object) &&
				(ev5_follows_call(binary, address + 1) || ev5_is_sigreturn(binary, address)));
	return *verdict - 1;
}

static bool apply(const struct walk *walk, const struct ev5_rule *rule, struct ev5_frame *frame)
{
	u64 sp = frame->registers[frame->abi->sp];

	return ev5_rule_apply(rule, frame) && frame->registers[frame->abi->sp] >= sp + !walk->interrupted;
}

static bool take_if_sound(const struct walk *walk, const struct ev5_frame *caller)
{
	if (!is_return_address(walk, caller->pc & walk->unwinder->arch->code_mask))
		return false;
	*walk->frame = *caller;
	return true;
}

static bool try_rule(const struct walk *walk, const struct ev5_rule *rule)
{
	struct ev5_frame caller = *walk->frame;

	return apply(walk, rule, &caller) && take_if_sound(walk, &caller);
}

static bool is_python(const struct walk *walk, u64 pc)
{
	const struct ev5_area *area = ev5_process_area(walk->process, pc);
	const char *name = area && area->object ? basename(area->object->path) : "";

	return !strncmp(name, "python3", strlen("python3")) || !strncmp(name, "libpython3", strlen("libpython3"));
}

/* On x86-64, the trampoline by which CPython names a function has one word in its frame, and no frame pointer. */
static bool leave_trampoline(const struct walk *walk)
{
	struct ev5_frame caller = *walk->frame;
	u64 *sp = &caller.registers[caller.abi->sp];

	if (caller.abi->has_link_register || !ev5_frame_read(&caller, *sp + sizeof(u64), &caller.pc))
		return false;
	*sp += 2 * sizeof(u64);
	return is_python(walk, caller.pc) && take_if_sound(walk, &caller);
}

static bool leave_jit_code(const struct walk *walk)
{
	const struct ev5_mapped *anonymous = walk->process->anonymous;
	const struct ev5_rule *rule = anonymous && anonymous->jit.log ?
		ev5_jit_log_rule(anonymous->jit.log, walk->frame->pc - !walk->interrupted, walk->time, walk->unwinder->arch) : NULL;

	return (rule && try_rule(walk, rule)) || leave_trampoline(walk) || follow_frame_pointer(walk->frame);
}

/* A runtime's own routines run on the frames of its JIT's code, which keeps frame pointers. */
static bool step_without_tables(struct walk *walk, const struct ev5_rule *rule)
{
	struct ev5_frame *frame = walk->frame;

	if (rule == &no_rule && !ev5_process_area(walk->process, frame->pc - !walk->interrupted)->object)
		return leave_jit_code(walk);
	if (rule->known && !walk->process->has_jit && try_rule(walk, rule))
		return true;
	/* Interrupted code is taken for a stub, such as the PLT's. */
	if (frame->abi->has_link_register && walk->interrupted && rule != &no_rule && !walk->process->has_jit) {
		frame->pc = frame->registers[frame->abi->return_address];
		return true;
	}
	walk->is_unproven = !walk->process->has_jit;
	return follow_frame_pointer(frame);
}

/* The dynamic loader's entry has no tables, but nothing lies above its frame. */
static bool is_at_top(const struct ev5_frame *frame)
{
	return frame->registers[frame->abi->sp] + 2ULL * frame->abi->word_bytes >=
	       frame->stack_start + frame->stack_bytes;
}

static bool unwind_copy(struct walk *walk, size_t room, bool whole_copy)
{
	struct ev5_unwinder *unwinder = walk->unwinder;
	struct ev5_frame *frame = walk->frame;

	for (;;) {
		const struct ev5_rule *rule = rule_at(unwinder, walk->process, frame->pc - !walk->interrupted, frame->abi);
		bool was_unproven = walk->is_unproven, is_sure = rule && rule->known && !rule->is_guess;

		if (!rule)
			return false;
		if (rule->outermost || (!is_sure && whole_copy && is_at_top(frame)))
			return true;
		walk->is_unproven = false;
		if (unwinder->callers.count >= room || !(is_sure ? apply(walk, rule, frame) : step_without_tables(walk, rule)))
			return false;
		frame->pc &= unwinder->arch->code_mask;
		if (!frame->pc)
			return is_sure;
		walk->interrupted = rule->signal_frame;
		*ev5_push(&unwinder->callers) = (struct ev5_caller){
			frame->pc, walk->interrupted ? EV5_AT_INSTRUCTION : EV5_AFTER_CALL, walk->is_unproven && !was_unproven
		};
	}
}

static struct ev5prof_rule compiled_rule(struct ev5_unwinder *unwinder, const struct ev5_process *process, u64 pc)
{
	const struct ev5_area *area = ev5_process_area(process, pc);
	struct ev5_binary *binary = binary_of(process, area);
	u64 offset = binary ? pc - area->start + area->offset : 0;
	struct ev5_rule_block *block = binary ? ev5_binary_block(binary, offset) : NULL;

	if (!block && binary && ev5_objects_binary(unwinder->objects, area->object))
		block = ev5_binary_compile(binary, offset, unwinder->arch);
	if (!block)
		return (struct ev5prof_rule){};
	if (unwinder->uploads)
		ev5_uploads_use_block(unwinder->uploads, area->object, offset, block);
	return ev5_rule_for(block->rules.at, block->rules.count, offset);
}

/* As the module would. It keeps no other registers than these, so if it fails the whole is done anew. */
static bool unwind_by_blocks(struct ev5_unwinder *unwinder, const struct ev5_process *process, const struct ev5_frame *frame, size_t room)
{
	const struct ev5_abi *abi = frame->abi;
	u64 pc = frame->pc, sp = frame->registers[abi->sp], fp = frame->registers[abi->fp];

	for (bool interrupted = true;; interrupted = false) {
		struct ev5prof_rule rule = compiled_rule(unwinder, process, pc - !interrupted);
		u64 below = sp;

		if (rule.kind < EV5PROF_RULE_FROM_SP)
			return rule.kind == EV5PROF_RULE_OUTERMOST;
		sp = ev5_rule_caller_sp(&rule, sp, fp);
		pc = frame->registers[abi->return_address];
		if (sp < below + !interrupted || unwinder->callers.count >= room ||
		    (rule.return_slot ? !ev5_frame_read(frame, ev5_rule_return_slot(&rule, sp), &pc) : !interrupted) ||
		    (rule.fp_slot && !ev5_frame_read(frame, ev5_rule_fp_slot(&rule, sp), &fp)))
			return false;
		pc &= unwinder->arch->code_mask;
		if (!pc)
			return true;
		*ev5_push(&unwinder->callers) = (struct ev5_caller){ pc, EV5_AFTER_CALL };
	}
}

static void load_frame(struct ev5_frame *frame, const struct ev5prof_sample *sample,
		       const struct ev5prof_part *registers, const struct ev5prof_part *stack)
{
	const struct ev5prof_part *red_zone = ev5_sample_part(sample, EV5PROF_PART_RED_ZONE);

	for (size_t i = 0; i < frame->abi->registers; i++)
		frame->registers[i] = frame->abi->places ? (u32)registers->words[frame->abi->places[i]] :
							   registers->words[i];
	frame->stack = (const u8 *)stack->words;
	frame->stack_start = frame->registers[frame->abi->sp];
	frame->stack_bytes = stack->length * sizeof(u64);
	frame->red_zone = red_zone ? (const u8 *)red_zone->words : NULL;
	frame->red_zone_bytes = red_zone ? red_zone->length * sizeof(u64) : 0;
}

/* How many records of the chain from @record lie before @frame's own, or SIZE_MAX if that is not on it. */
static size_t records_before(const struct ev5_frame *frame, u64 record)
{
	size_t count = 0;

	for (u64 next; record != frame->registers[frame->abi->fp]; record = next, count++)
		if (!ev5_frame_read(frame, record, &next) || next <= record)
			return SIZE_MAX;
	return count;
}

/*
 * The copy has ended at @frame. The module has followed the frame pointers further, from
 * @first_record on, and they hold as far as each function is known to keep its frame.
 */
static bool go_on_by_frames(struct ev5_unwinder *unwinder, const struct ev5_process *process,
			    const struct ev5prof_sample *sample, const struct ev5_frame *frame,
			    u64 first_record, size_t room)
{
	size_t first = sample->mode != EV5PROF_MODE_USER, next = records_before(frame, first_record);
	const __u64 *chain = sample->frames + sample->kernel_depth + first;
	u64 pc = frame->pc - (unwinder->callers.count != 0);

	for (;; next++) {
		u16 state = ev5_unwind_framing(unwinder, process, frame->abi != &unwinder->arch->abi, pc).chain;

		if (state != EV5_CHAIN_WHOLE || next >= sample->user_depth - first ||
		    unwinder->callers.count >= room || !ev5_process_area(process, pc))
			return state == EV5_CHAIN_ENDS;
		*ev5_push(&unwinder->callers) = (struct ev5_caller){ chain[next], EV5_AFTER_CALL };
		pc = chain[next] - 1;
	}
}

bool ev5_unwind(struct ev5_unwinder *unwinder, const struct ev5_process *process,
		const struct ev5prof_sample *sample, u64 pc)
{
	const struct ev5prof_part *registers = ev5_sample_part(sample, EV5PROF_PART_USER_REGISTERS);
	const struct ev5prof_part *stack = ev5_sample_part(sample, EV5PROF_PART_USER_STACK);
	size_t used = 1 + (sample->mode != EV5PROF_MODE_USER) + sample->kernel_depth;
	size_t room = unwinder->max_depth - ev5_min(used, unwinder->max_depth);
	struct ev5_frame frame = { abi_of(unwinder, sample->flags & EV5PROF_SAMPLE_32BIT), pc };
	bool whole = !(sample->flags & EV5PROF_SAMPLE_USER_CUT);
	u64 first_record;

	unwinder->callers.count = 0;
	if (!frame.abi)
		return false;
	if (!registers || !stack || registers->length < unwinder->arch->abi.registers)
		return whole;
	load_frame(&frame, sample, registers, stack);
	if (frame.abi == &unwinder->arch->abi && !unwinder->spurns_blocks && unwind_by_blocks(unwinder, process, &frame, room))
		return true;
	unwinder->callers.count = 0;
	unwinder->slow_walks++;
	/* The flag also tells of the frame pointers, if the module has followed them too. */
	whole |= frame.stack_bytes < unwinder->stack_bytes;
	first_record = frame.registers[frame.abi->fp];
	return unwind_copy(&(struct walk){ unwinder, process, &frame, sample->header.time, true }, room, whole) ||
	       (!whole && go_on_by_frames(unwinder, process, sample, &frame, first_record, room));
}
