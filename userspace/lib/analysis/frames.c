// SPDX-License-Identifier: LGPL-2.1-or-later
/* From nodes and locations to stacks of named functions. */
#include "analysis/view.h"
#include "symbols/demangle.h"

/* What a function is known by. */
enum identity { BY_ADDRESS, BY_NAME, BY_NAME_IN_KERNEL, IDENTITIES };

u64 ev5_view_address(struct ev5_view *view, u64 location)
{
	u64 address;

	ev5_images_address(&view->images, ev5_location_at(&view->profile, location), &address);
	return address;
}

void ev5_view_line(struct ev5_view *view, u64 id, struct ev5_source_line *line)
{
	const struct ev5_location *location = ev5_location_at(&view->profile, id);
	u64 row = ev5_map_get(&view->jit_lines, id, 0);

	ev5_binary_line(ev5_images_require(&view->images, location->object),
			ev5_view_address(view, id) - (location->kind == EV5_AFTER_CALL), line);
	if (row) {
		line->file = ev5_text(&view->profile, ev5_line_at(&view->profile, row)->file);
		line->line = ev5_line_at(&view->profile, row)->line;
	}
	if (line->missing)
		ev5_profile_note(&view->profile, "%s was not found, so inlined functions are missing in %s", line->missing,
				 ev5_text(&view->profile, ev5_object_at(&view->profile, location->object)->path));
}

static void name_object(struct ev5_profile *profile, struct ev5_function *function, u64 object)
{
	const char *module = ev5_text(profile, ev5_symbol_at(profile, function->symbol)->kernel_module);

	function->object_path = ev5_object_at(profile, object)->path;
	if (*module)
		function->object_path = ev5_text_id(profile, ev5_words("[%s]", module).text);
	function->object_name = ev5_text_id(profile, basename(ev5_text(profile, function->object_path)));
}

static u64 *function_slot(struct ev5_view *view, u64 location, u64 name, u64 address,
			  enum identity identity)
{
	const struct ev5_profile *profile = &view->profile;
	u64 scope = ev5_location_at(profile, location)->object;
	u64 kind = ev5_object_at(profile, scope)->kind;

	if (name && kind == EV5_OBJECT_ANONYMOUS) {
		/* Each process has its own anonymous object, but runs the same functions there. */
		scope = 0;
		identity = BY_NAME;
	} else if (name && kind == EV5_OBJECT_KERNEL && view->has_boots) {
		scope = ev5_symbol_at(profile, view->symbols[location])->kernel_module;
		identity = BY_NAME_IN_KERNEL;
	}
	return ev5_map_at(&view->function_ids, name << 32 | (scope * IDENTITIES + identity),
			  identity == BY_ADDRESS ? address : 0);
}

/* @name is a text of the profile; without one, @address stands in. */
static u32 function_for(struct ev5_view *view, u64 location, u64 name, u64 address,
			enum identity identity)
{
	struct ev5_profile *profile = &view->profile;
	u64 object_id = ev5_location_at(profile, location)->object;
	bool is_mark = ev5_object_is_mark(ev5_object_at(profile, object_id));
	u64 *id = function_slot(view, location, name, is_mark ? 0 : address, identity);
	struct ev5_function function = { .symbol = view->symbols[location] };

	if (*id)
		return *id - 1;
	name_object(profile, &function, object_id);
	if (name)
		function.name = ev5_demangle(ev5_text(profile, name));
	else if (is_mark)
		function.name = ev5_copy(ev5_text(profile, function.object_name));
	else
		function.name = ev5_format("%s+0x%llx", ev5_text(profile, function.object_name), address);
	*ev5_push(&view->functions) = function;
	*id = view->functions.count;
	return *id - 1;
}

static u32 outer_function(struct ev5_view *view, u64 location)
{
	const struct ev5_profile *profile = &view->profile;
	const struct ev5_symbol *symbol = ev5_symbol_at(profile, view->symbols[location]);

	return function_for(view, location, symbol->name,
			    symbol->object ? symbol->address : ev5_view_address(view, location), BY_ADDRESS);
}

/* A count, and then that many functions, innermost first. */
static const u32 *inlined_at(struct ev5_view *view, u64 location)
{
	struct ev5_source_line line;

	if (view->chain_of[location])
		return &view->chains.at[view->chain_of[location] - 1];
	ev5_view_line(view, location, &line);
	*ev5_push(&view->chains) = line.inlined_count;
	view->chain_of[location] = view->chains.count;
	for (size_t i = 0; i < line.inlined_count; i++)
		*ev5_push(&view->chains) =
			function_for(view, location, ev5_text_id(&view->profile, line.inlined[i]), 0,
				     BY_NAME);
	return &view->chains.at[view->chain_of[location] - 1];
}

static void push_frames(struct ev5_view *view, u64 location)
{
	u32 *outer = &view->function_of[location];

	if (view->options.inline_functions) {
		const u32 *inlined = inlined_at(view, location);

		for (u32 i = 1; i <= inlined[0]; i++)
			*ev5_push(&view->stack) = (struct ev5_view_frame){ location, inlined[i] };
	}
	if (!*outer)
		*outer = outer_function(view, location) + 1;
	*ev5_push(&view->stack) = (struct ev5_view_frame){ location, *outer - 1 };
}

u32 ev5_view_function_at(struct ev5_view *view, u64 location)
{
	view->stack.count = 0;
	push_frames(view, location);
	return view->stack.at[0].function;
}

static char *with_offset(const char *name, u64 offset)
{
	return offset ? ev5_format("%s+0x%llx", name, offset) : ev5_copy(name);
}

char *ev5_view_place(struct ev5_view *view, u64 location)
{
	const struct ev5_symbol *symbol = ev5_symbol_at(&view->profile, view->symbols[location]);
	u32 id = outer_function(view, location);
	const struct ev5_function *function = &view->functions.at[id];

	if (ev5_object_is_mark(ev5_object_at(&view->profile, ev5_location_at(&view->profile, location)->object)))
		return ev5_copy(function->name);
	return ev5_format("%s+0x%llx", symbol->name ? function->name : ev5_text(&view->profile, function->object_name),
			  ev5_view_address(view, location) - (symbol->name ? symbol->address : 0));
}

char *ev5_view_target(struct ev5_view *view, u64 object, const struct ev5_instruction *instruction)
{
	const struct ev5_range *range = ev5_target_of(&view->images, object, instruction);
	char *name = range ? ev5_demangle(range->name) : NULL, *whole = name ? with_offset(name, instruction->target - range->start) : NULL;

	free(name);
	return whole;
}

/* The system-call instruction on whose behalf the kernel ran, if there is one. */
static u64 charged_node(const struct ev5_profile *profile, u64 node)
{
	u64 caller = node;

	while (caller && ev5_location_of(profile, caller)->mode == EV5PROF_MODE_KERNEL)
		caller = ev5_node_at(profile, caller)->caller;
	return ev5_location_of(profile, caller)->kind == EV5_AT_SYSCALL ? caller : node;
}

static bool is_named(const struct ev5_view *view, size_t from_outermost, const char *name)
{
	return view->stack.count > from_outermost &&
	       !strcmp(view->functions.at[view->stack.at[view->stack.count - 1 - from_outermost]
					  .function].name, name);
}

/*
 * C libraries start programs and threads without frame pointers, so every such
 * chain breaks there. What is missing then says nothing.
 */
static void drop_harmless_cut(struct ev5_view *view)
{
	if (is_named(view, 0, "[cut]") &&
	    (is_named(view, 1, "main") || is_named(view, 2, "main") ||
	     is_named(view, 1, "start_thread")))
		view->stack.count--;
}

void ev5_view_stack(struct ev5_view *view, const struct ev5_bucket *bucket, size_t limit)
{
	const struct ev5_profile *profile = &view->profile;
	u64 node = view->options.charge_syscalls ? charged_node(profile, bucket->node) : bucket->node;

	view->stack.count = 0;
	do {
		push_frames(view, ev5_node_at(profile, node)->location);
		node = ev5_node_at(profile, node)->caller;
	} while (node && view->has_stacks && view->stack.count < limit);
	view->stack.count = ev5_min(view->stack.count, limit);
	drop_harmless_cut(view);
}

/* Any one of the names of shared code will do, and with @ends "(" a C++ function's parameters may be left out. */
static bool has_name(const char *names, const char *name, const char *ends)
{
	size_t length = strlen(name), gap = strlen(EV5_NAME_SEPARATOR);

	for (const char *next = names; next; next = strstr(next, EV5_NAME_SEPARATOR) ? strstr(next, EV5_NAME_SEPARATOR) + gap : NULL)
		if (!strncmp(next, name, length) && (strchr(ends, next[length]) || !strncmp(next + length, EV5_NAME_SEPARATOR, gap)))
			return true;
	return false;
}

bool ev5_view_function_is(const struct ev5_view *view, u32 id, const char *name)
{
	const struct ev5_function *function = &view->functions.at[id];
	const struct ev5_profile *profile = &view->profile;

	return has_name(function->name, name, "(") ||
	       (!view->options.inline_functions && has_name(ev5_text(profile, ev5_symbol_at(profile, function->symbol)->name), name, ""));
}
