// SPDX-License-Identifier: LGPL-2.1-or-later
/* The libraries, functions, frames and stacks of a Firefox profile. */
#include <ctype.h>
#include <elf.h>

#include "export/firefox.h"
#include "export/timed.h"

#define NONE		EV5_FIREFOX_NULL
/* What the format has in place of null for an address and for a function's resource. */
#define NOWHERE		(-1)
#define GUID_BYTES	16
/* In place of a location or a function, for the frames that name a state. */
#define A_STATE		UINT64_MAX

enum { FUNCTION_NAME, FUNCTION_RESOURCE, FUNCTION_SOURCE, FUNCTION_CELLS };

static s64 string_id(struct ev5_firefox_shared *shared, const char *text)
{
	return (s64)ev5_intern(&shared->strings, text);
}

/* Breakpad's id is the build id's start, read as a little-endian GUID, and an age of 0. */
static struct ev5_words breakpad_id(const char *build_id)
{
	static const u8 order[GUID_BYTES] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	struct ev5_words id = {};
	size_t length = strlen(build_id);

	for (size_t digit = 0; length && digit <= 2 * (size_t)GUID_BYTES; digit++) {
		size_t from = digit / 2 < GUID_BYTES ? 2 * (size_t)order[digit / 2] + digit % 2 : length;

		id.text[digit] = (char)(from < length ? toupper((u8)build_id[from]) : '0');
	}
	return id;
}

static const struct ev5_object *object_of(const struct ev5_profile *profile, struct ev5_view_frame frame)
{
	return ev5_object_at(profile, ev5_location_at(profile, frame.location)->object);
}

/* Each library is a resource, and has the same index as both. */
static s64 library_of(struct ev5_firefox_shared *shared, struct ev5_view_frame frame)
{
	const struct ev5_profile *profile = &shared->view->profile;
	const struct ev5_function *function = &shared->view->functions.at[frame.function];
	const struct ev5_object *object = object_of(profile, frame);
	const char *name = ev5_text(profile, function->object_name), *path = ev5_text(profile, function->object_path);
	u64 build_id = object->kind == EV5_OBJECT_KERNEL ? 0 : object->build_id;
	u64 *id = ev5_map_at(&shared->resources.ids, function->object_path, build_id);
	struct json_object *json;

	if (*id)
		return (s64)*id - 1;
	json = ev5_json_item(shared->libs);
	ev5_json_text(json, "name", name);
	ev5_json_text(json, "path", path);
	ev5_json_text(json, "debugName", name);
	ev5_json_text(json, "debugPath", path);
	ev5_json_text(json, "breakpadId", breakpad_id(ev5_text(profile, build_id)).text);
	ev5_json_text(json, "codeId", build_id ? ev5_text(profile, build_id) : NULL);
	ev5_json_text(json, "arch", object->machine == EM_X86_64 ? "x86_64" : object->machine == EM_AARCH64 ? "arm64" : "");
	*id = 1 + ev5_firefox_add(&shared->resources, shared->resources.rows, string_id(shared, name));
	return (s64)*id - 1;
}

static s64 function_of(struct ev5_firefox_shared *shared, struct ev5_view_frame frame)
{
	u64 *id = ev5_map_at(&shared->functions.ids, frame.function, 0);
	const struct ev5_view *view = shared->view;

	if (!*id)
		*id = 1 + ev5_firefox_add(&shared->functions, string_id(shared, view->functions.at[frame.function].name),
					  ev5_object_is_mark(object_of(&view->profile, frame)) ? NOWHERE : library_of(shared, frame), NONE);
	return (s64)*id - 1;
}

/* A function has one file, which is the first that is seen. A line of any other would be shown in that one. */
static s64 line_of(struct ev5_firefox_shared *shared, struct ev5_view_frame frame, s64 function, size_t inline_depth)
{
	s64 *source = &shared->functions.cells.at[function * FUNCTION_CELLS + FUNCTION_SOURCE], name;
	struct ev5_source_line line;
	char *path;
	u64 *id;

	ev5_view_line(shared->view, frame.location, &line);
	if (!line.file || line.inlined_count != inline_depth)
		return NONE;
	path = ev5_source_path(&line);
	name = string_id(shared, path);
	free(path);
	id = ev5_map_at(&shared->sources.ids, name, 0);
	*id = *id ?: 1 + ev5_firefox_add(&shared->sources, name);
	if (*source == NONE)
		*source = (s64)*id - 1;
	return *source == (s64)*id - 1 ? line.line : NONE;
}

/* Addresses count from the file's first byte in memory. Only files have any, so the kernel's place stays secret. */
static bool find_base(struct ev5_view *view, u64 object, u64 *base)
{
	size_t count;
	const struct ev5_segment *first = ev5_images_segments(&view->images, object, &count);

	*base = first->address - first->offset;
	return count && ev5_object_at(&view->profile, object)->kind == EV5_OBJECT_FILE;
}

static s64 symbol_of(struct ev5_firefox_shared *shared, struct ev5_view_frame frame, u64 base)
{
	struct ev5_view *view = shared->view;
	u64 row = view->symbols[frame.location], *id;
	const struct ev5_symbol *symbol = ev5_symbol_at(&view->profile, row);
	const char *name = view->functions.at[view->function_of[frame.location] - 1].name;

	if (!row)
		return NONE;
	id = ev5_map_at(&shared->symbols.ids, row, 0);
	*id = *id ?: 1 + ev5_firefox_add(&shared->symbols, library_of(shared, frame), symbol->address - base,
					 string_id(shared, name), symbol->size ? (s64)symbol->size : NONE);
	return (s64)*id - 1;
}

static enum ev5_firefox_category category_of(u64 kind)
{
	switch (kind) {
	case EV5_OBJECT_FILE:
	case EV5_OBJECT_VDSO:
	case EV5_OBJECT_TRACE:
		return EV5_FIREFOX_USER;
	case EV5_OBJECT_KERNEL:
		return EV5_FIREFOX_KERNEL;
	case EV5_OBJECT_ANONYMOUS:
		return EV5_FIREFOX_JIT;
	default:
		return EV5_FIREFOX_OTHER;
	}
}

/* A return address is one less, so that it lies in its call. */
static u64 frame_of(struct ev5_firefox_shared *shared, struct ev5_view_frame frame, size_t inline_depth)
{
	struct ev5_view *view = shared->view;
	const struct ev5_location *location = ev5_location_at(&view->profile, frame.location);
	u64 *id = ev5_map_at(&shared->frames.ids, frame.location, inline_depth), base;
	s64 function, address = NOWHERE, symbol = NONE;

	if (*id)
		return *id - 1;
	function = function_of(shared, frame);
	if (find_base(view, location->object, &base)) {
		address = (s64)(ev5_view_address(view, frame.location) - base - (location->kind == EV5_AFTER_CALL));
		symbol = symbol_of(shared, frame, base);
	}
	*id = 1 + ev5_firefox_add(&shared->frames, address, inline_depth, category_of(object_of(&view->profile, frame)->kind),
				  function, symbol, line_of(shared, frame, function, inline_depth));
	return *id - 1;
}

static u64 frame_of_state(struct ev5_firefox_shared *shared, u64 state)
{
	u64 *id = ev5_map_at(&shared->frames.ids, A_STATE, state), function;

	if (*id)
		return *id - 1;
	function = ev5_firefox_add(&shared->functions, string_id(shared, ev5_words("[%s]", ev5_state_name(state)).text), NOWHERE, NONE);
	*id = 1 + ev5_firefox_add(&shared->frames, NOWHERE, 0, ev5_firefox_category_of(state), function, NONE, NONE);
	return *id - 1;
}

/* Takes and gives one more than a stack's index. */
static u64 descend(struct ev5_firefox_shared *shared, u64 caller, u64 frame)
{
	u64 *id = ev5_map_at(&shared->stacks.ids, caller, frame);

	*id = *id ?: 1 + ev5_firefox_add(&shared->stacks, frame, caller ? (s64)caller - 1 : NONE);
	return *id;
}

u64 ev5_firefox_stack(struct ev5_firefox_shared *shared, const struct ev5_bucket *sample)
{
	struct ev5_view *view = shared->view;
	u64 state = ev5_thread_at(&view->profile, sample->thread)->state;
	u64 *stack = ev5_map_at(&shared->known_stacks, sample->node, state);
	size_t inline_depth = 0;

	if (*stack)
		return *stack - 1;
	ev5_view_stack(view, sample, SIZE_MAX);
	for (size_t i = view->stack.count; i--;) {
		inline_depth = ev5_frame_is_inlined(view, view->stack.at[i]) ? inline_depth + 1 : 0;
		*stack = descend(shared, *stack, frame_of(shared, view->stack.at[i], inline_depth));
	}
	if (state != EV5PROF_RUNNING)
		*stack = descend(shared, *stack, frame_of_state(shared, state));
	return *stack - 1;
}

static void put_table(const char *name, const struct ev5_firefox_table *table, const char *columns, FILE *out)
{
	fprintf(out, ",\n\"%s\":{", name);
	ev5_firefox_put_columns(table, columns, out);
	fputc('}', out);
}

void ev5_firefox_put_shared(struct ev5_firefox_shared *shared, FILE *out)
{
	fprintf(out, "\"libs\":%s,\n\"shared\":{\"stringArray\":[\"\"",
		json_object_to_json_string_ext(shared->libs, JSON_C_TO_STRING_NOSLASHESCAPE));
	ev5_each(text, &shared->strings.texts) {
		fputc(',', out);
		ev5_firefox_put_text(*text, out);
	}
	fputc(']', out);
	put_table("sources", &shared->sources, "filename uuid=null", out);
	/* Type 1 is a library. */
	put_table("resourceTable", &shared->resources, "lib name host=null type=1", out);
	put_table("nativeSymbols", &shared->symbols, "libIndex address name functionSize", out);
	put_table("funcTable", &shared->functions,
		  "name resource source isJS=false relevantForJS=false lineNumber=null columnNumber=null", out);
	put_table("frameTable", &shared->frames,
		  "address inlineDepth category func nativeSymbol line subcategory=0 innerWindowID=0 column=null", out);
	put_table("stackTable", &shared->stacks, "frame prefix", out);
	fputc('}', out);
}

void ev5_firefox_free_shared(struct ev5_firefox_shared *shared)
{
	ev5_firefox_free_table(&shared->sources);
	ev5_firefox_free_table(&shared->resources);
	ev5_firefox_free_table(&shared->symbols);
	ev5_firefox_free_table(&shared->functions);
	ev5_firefox_free_table(&shared->frames);
	ev5_firefox_free_table(&shared->stacks);
	ev5_map_free(&shared->known_stacks);
	ev5_strings_free(&shared->strings);
	json_object_put(shared->libs);
}
