// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a row is called, in each grouping. */
#include <math.h>

#include "analysis/cgroup.h"
#include "analysis/facts.h"
#include "analysis/report.h"

#define LONGEST_BAR	"##########"
#define MOST_PARTS	5

/* Cells follow the order of the titles. JSON gets the same values, and some more. */
struct labels {
	struct ev5_report *report;
	struct ev5_view *view;
	struct ev5_grid *grid;
	struct json_object *json;
};

static void put_text(const struct labels *labels, const char *key, const char *text)
{
	if (labels->grid)
		ev5_grid_cell(labels->grid, "%s", text);
	else
		ev5_json_text(labels->json, key, text);
}

static void put_profile_text(const struct labels *labels, const char *key, u64 id)
{
	put_text(labels, key, ev5_text(&labels->view->profile, id));
}

static void put_number(const struct labels *labels, const char *key, u64 number)
{
	if (labels->grid)
		ev5_grid_cell(labels->grid, "%llu", number);
	else
		ev5_json_count(labels->json, key, number);
}

static const struct ev5_function *function_of(const struct labels *labels, const struct ev5_row *row)
{
	return &labels->view->functions.at[row->frame.function];
}

static void put_path(const struct labels *labels, const struct ev5_row *row)
{
	put_profile_text(labels, "path", function_of(labels, row)->object_path);
}

static void put_object(const struct labels *labels, const struct ev5_row *row)
{
	const struct ev5_profile *profile = &labels->view->profile;
	const char *name = ev5_text(profile, function_of(labels, row)->object_name);
	u64 id = ev5_location_at(profile, row->frame.location)->object;
	const struct ev5_object *object = ev5_object_at(profile, id);
	bool is_build = object->build_id && object->kind != EV5_OBJECT_KERNEL;

	if (labels->grid && is_build && labels->view->has_namesake[id])
		ev5_grid_cell(labels->grid, "%s@%.8s", name, ev5_text(profile, object->build_id));
	else
		put_text(labels, "object", name);
	if (!labels->json)
		return;
	put_path(labels, row);
	put_text(labels, "build_id", is_build ? ev5_text(profile, object->build_id) : NULL);
}

static void put_symbol(const struct labels *labels, const struct ev5_row *row)
{
	put_text(labels, "symbol", function_of(labels, row)->name);
}

static void put_line(const struct labels *labels, const struct ev5_row *row)
{
	struct ev5_source_line line;
	char *text;

	ev5_view_line(labels->view, row->frame.location, &line);
	text = ev5_format("%s:%u", line.file ? basename(line.file) : "??", line.line);
	put_text(labels, "line", text);
	free(text);
	if (labels->json) {
		ev5_json_text(labels->json, "file", line.file);
		ev5_json_count(labels->json, "line_number", line.line);
	}
}

char *ev5_with_target(const struct ev5_instruction *instruction, char *target)
{
	char *text = target ? ev5_format("%s <%s>", instruction->text, target) : ev5_copy(instruction->text);

	free(target);
	return text;
}

static void put_made_text(const struct labels *labels, const char *key, char *text)
{
	put_text(labels, key, text);
	free(text);
}

static void put_address(const struct labels *labels, const struct ev5_row *row)
{
	struct ev5_view *view = labels->view;
	u64 address = ev5_view_address(view, row->frame.location);
	const struct ev5_location *location = ev5_location_at(&view->profile, row->frame.location);
	struct ev5_instruction instruction = {};

	/* A bucket need not begin at an instruction. */
	if (location->kind != EV5_IN_BUCKET)
		ev5_disassemble(&labels->report->disassembler, &view->images, location->object,
				address, &instruction);
	put_text(labels, "address", ev5_words("0x%llx", address).text);
	put_made_text(labels, "location", ev5_view_place(view, row->frame.location));
	if (labels->grid) {
		put_text(labels, NULL, row->charged ? "#" : "");
	} else {
		put_text(labels, "symbol", function_of(labels, row)->name);
		ev5_json_flag(labels->json, "syscall", row->charged);
		ev5_json_flag(labels->json, "bucket", location->kind == EV5_IN_BUCKET);
	}
	put_text(labels, "bytes", instruction.bytes);
	put_made_text(labels, "instruction", ev5_with_target(&instruction, ev5_view_target(view, location->object, &instruction)));
}

static const struct ev5_thread *thread_of(const struct labels *labels, const struct ev5_row *row)
{
	return ev5_thread_at(&labels->view->profile, row->thread);
}

static void put_host(const struct labels *labels, const struct ev5_row *row)
{
	put_text(labels, "host", ev5_view_host(labels->view, row->thread));
}

static void put_pid(const struct labels *labels, const struct ev5_row *row)
{
	put_number(labels, "pid", thread_of(labels, row)->pid);
}

static void put_tid(const struct labels *labels, const struct ev5_row *row)
{
	put_number(labels, "tid", thread_of(labels, row)->tid);
}

static void put_process(const struct labels *labels, const struct ev5_row *row)
{
	put_profile_text(labels, "process", thread_of(labels, row)->process_name);
}

static void put_thread(const struct labels *labels, const struct ev5_row *row)
{
	put_profile_text(labels, "thread", thread_of(labels, row)->name);
}

static void put_command(const struct labels *labels, const struct ev5_row *row)
{
	put_text(labels, "command", ev5_task_name(labels->view, thread_of(labels, row)->process_name));
}

static void put_state(const struct labels *labels, const struct ev5_row *row)
{
	put_text(labels, "state", ev5_state_name(thread_of(labels, row)->state));
}

static void put_waker(const struct labels *labels, const struct ev5_row *row)
{
	const struct ev5_thread *thread = thread_of(labels, row);
	const char *otherwise = thread->state ? EV5_NO_WAKER : "[running]";

	if (labels->grid)
		ev5_put_waker(labels->grid, labels->view, thread->waker, otherwise);
	else
		ev5_json_waker(labels->json, "waker", labels->view, thread->waker, otherwise);
}

static void put_cpu(const struct labels *labels, const struct ev5_row *row)
{
	if (row->cpu == EV5PROF_NO_CPU)
		put_text(labels, "cpu", !labels->grid ? NULL : thread_of(labels, row)->state ? "none" : "any");
	else
		put_number(labels, "cpu", row->cpu);
}

static void put_cgroup(const struct labels *labels, const struct ev5_row *row)
{
	const struct ev5_profile *profile = &labels->view->profile;
	const char *path = ev5_text(profile, ev5_thread_at(profile, row->thread)->cgroup);
	struct ev5_words container = ev5_cgroup_container(path), unit = ev5_cgroup_unit(path);

	put_text(labels, "cgroup", *path ? path : "[unknown]");
	if (!labels->json)
		return;
	put_text(labels, "container", *container.text ? container.text : NULL);
	put_text(labels, "unit", *unit.text ? unit.text : NULL);
}

static void put_time(const struct labels *labels, const struct ev5_row *row)
{
	const struct ev5_slices *slices = &labels->report->slices;

	put_text(labels, "time", ev5_slice_words(slices, row->slice).text);
	if (!labels->json)
		return;
	put_number(labels, "from_ns", ev5_slice_start(slices, row->slice));
	put_number(labels, "until_ns", ev5_slice_start(slices, row->slice + 1));
}

/* Its percentage is of the row. */
static void put_function_of_row(const struct labels *labels, const struct ev5_row *row, const char *key, struct ev5_hot_function hot)
{
	const struct ev5_view *view = labels->view;
	const struct ev5_function *function = hot.share.samples ? &view->functions.at[hot.function] : NULL;
	double percent = 100.0 * (double)hot.share.events / (double)ev5_max(row->self[view->source].events, 1);
	struct json_object *json;

	if (!function) {
		put_text(labels, key, labels->grid ? "" : NULL);
	} else if (labels->grid) {
		ev5_grid_cell(labels->grid, "%3.0f%% %s", percent, function->name);
	} else {
		json = ev5_json_member(labels->json, key);
		ev5_json_text(json, "symbol", function->name);
		ev5_json_text(json, "object", ev5_text(&view->profile, function->object_name));
		ev5_json_count(json, "samples", hot.share.samples);
		ev5_json_real(json, "percent", percent);
	}
}

static void put_highlight(const struct labels *labels, const struct ev5_row *row)
{
	if (labels->grid) {
		ev5_grid_cell(labels->grid, "%.*s", (int)ceil(row->highlight->fullness * strlen(LONGEST_BAR)), LONGEST_BAR);
		ev5_grid_style_row(labels->grid, row->highlight->burst.share.samples ? EV5_BOLD : EV5_PLAIN);
	}
	put_function_of_row(labels, row, "hottest", row->highlight->hottest);
	put_function_of_row(labels, row, "burst", row->highlight->burst);
}

/* Keys share parts, and a row has each of those once. */
enum part {
	NO_PART, HOST, LINE, OBJECT, PATH, SYMBOL, ADDRESS, PID, TID, PROCESS, THREAD, CPU, CGROUP, COMMAND, TIME, STATE, WAKER,
	HIGHLIGHT, PARTS
};

static const struct {
	const char *titles;
	void (*put)(const struct labels *labels, const struct ev5_row *row);
} parts[PARTS] = {
	[HOST] = { "Host", put_host },
	[LINE] = { "Line", put_line },
	[OBJECT] = { "Object", put_object },
	[PATH] = { "Path", put_path },
	[SYMBOL] = { "Symbol", put_symbol },
	[ADDRESS] = { "Address,Location,,Bytes,Instruction", put_address },
	[PID] = { "PID", put_pid },
	[TID] = { "TID", put_tid },
	[PROCESS] = { "Process", put_process },
	[THREAD] = { "Thread", put_thread },
	[CPU] = { "CPU", put_cpu },
	[CGROUP] = { "Cgroup", put_cgroup },
	[COMMAND] = { "Command", put_command },
	[TIME] = { "Time", put_time },
	[STATE] = { "State", put_state },
	[WAKER] = { "Waker", put_waker },
	[HIGHLIGHT] = { ",Hottest,Burst", put_highlight },
};

static const u8 parts_of_keys[EV5_GROUPINGS][MOST_PARTS + 1] = {
	[EV5_BY_SYMBOL] = { OBJECT, SYMBOL },
	[EV5_BY_OBJECT] = { OBJECT, PATH },
	[EV5_BY_LINE] = { LINE, OBJECT, SYMBOL },
	[EV5_BY_ADDRESS] = { OBJECT, ADDRESS },
	[EV5_BY_PROCESS] = { HOST, PID, PROCESS },
	[EV5_BY_THREAD] = { HOST, PID, TID, PROCESS, THREAD },
	[EV5_BY_CPU] = { HOST, CPU },
	[EV5_BY_CGROUP] = { HOST, CGROUP },
	[EV5_BY_COMMAND] = { COMMAND },
	[EV5_BY_TIME] = { TIME },
	[EV5_BY_STATE] = { STATE },
	[EV5_BY_WAKER] = { HOST, WAKER },
};

/* Returns how many there are. */
static size_t list_parts(const struct ev5_report *report, bool is_json, u8 list[PARTS])
{
	bool is_done[PARTS] = { [HOST] = !is_json && !report->view->has_hosts };
	size_t count = 0;

	for (size_t i = 0; i <= report->options.further_keys; i++) {
		for (const u8 *part = parts_of_keys[ev5_key_at(&report->options, i)]; *part; part++) {
			if (!is_done[*part])
				list[count++] = *part;
			is_done[*part] = true;
		}
	}
	if (report->has_highlights)
		list[count++] = HIGHLIGHT;
	return count;
}

void ev5_row_titles(const struct ev5_report *report, struct ev5_grid *grid)
{
	char *titles = ev5_copy("");
	u8 list[PARTS];

	for (size_t i = 0, count = list_parts(report, false, list); i < count; i++) {
		char *before = titles;

		titles = ev5_format("%s%s%s", before, i ? "," : "", parts[list[i]].titles);
		free(before);
	}
	ev5_grid_titles(grid, titles);
	free(titles);
}

void ev5_row_describe(struct ev5_report *report, const struct ev5_row *row, struct ev5_grid *grid,
		      struct json_object *json)
{
	const struct labels labels = { report, report->view, grid, json };
	u8 list[PARTS];

	for (size_t i = 0, count = list_parts(report, json, list); i < count; i++)
		parts[list[i]].put(&labels, row);
}
