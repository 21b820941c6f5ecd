// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a row is called, in each grouping. */
#include "analysis/cgroup.h"
#include "analysis/report.h"

/* Cells follow the order of the titles. JSON gets the same values, and some more. */
struct labels {
	struct ev5_report *report;
	struct ev5_view *view;
	struct ev5_grid *grid;
	struct json_object *json;
};

void ev5_row_titles(const struct ev5_report *report, struct ev5_grid *grid)
{
	static const char *const titles[EV5_GROUPINGS] = {
		[EV5_BY_SYMBOL] = "Object,Symbol",
		[EV5_BY_OBJECT] = "Object,Path",
		[EV5_BY_LINE] = "Line,Object,Symbol",
		[EV5_BY_ADDRESS] = "Object,Address,Location,,Bytes,Instruction",
		[EV5_BY_PROCESS] = "PID,Process",
		[EV5_BY_THREAD] = "PID,TID,Process,Thread",
		[EV5_BY_CPU] = "CPU",
		[EV5_BY_CGROUP] = "Cgroup",
	};

	if (report->options.by >= EV5_BY_PROCESS && report->view->has_hosts)
		ev5_grid_cell(grid, "Host");
	ev5_grid_titles(grid, titles[report->options.by]);
}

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

static void put_object(const struct labels *labels, const struct ev5_row *row, bool show_path)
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
	if (show_path || labels->json)
		put_profile_text(labels, "path", function_of(labels, row)->object_path);
	if (labels->json)
		put_text(labels, "build_id", is_build ? ev5_text(profile, object->build_id) : NULL);
}

static void put_symbol(const struct labels *labels, const struct ev5_row *row)
{
	put_object(labels, row, false);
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
	put_symbol(labels, row);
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
	put_object(labels, row, false);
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

static void put_task(const struct labels *labels, const struct ev5_row *row, bool is_thread)
{
	const struct ev5_thread *thread = ev5_thread_at(&labels->view->profile, row->thread);

	put_number(labels, "pid", thread->pid);
	if (is_thread)
		put_number(labels, "tid", thread->tid);
	put_profile_text(labels, "process", thread->process_name);
	if (is_thread)
		put_profile_text(labels, "thread", thread->name);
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

void ev5_row_describe(struct ev5_report *report, const struct ev5_row *row, struct ev5_grid *grid,
		      struct json_object *json)
{
	const struct labels labels = { report, report->view, grid, json };

	if (report->options.by >= EV5_BY_PROCESS && (json || report->view->has_hosts))
		put_text(&labels, "host", ev5_view_host(report->view, row->thread));
	switch (report->options.by) {
	case EV5_BY_OBJECT:
		return put_object(&labels, row, true);
	case EV5_BY_LINE:
		return put_line(&labels, row);
	case EV5_BY_ADDRESS:
		return put_address(&labels, row);
	case EV5_BY_PROCESS:
	case EV5_BY_THREAD:
		return put_task(&labels, row, report->options.by == EV5_BY_THREAD);
	case EV5_BY_CGROUP:
		return put_cgroup(&labels, row);
	case EV5_BY_CPU:
		if (row->cpu == EV5PROF_NO_CPU)
			return put_text(&labels, "cpu", grid ? "any" : NULL);
		return put_number(&labels, "cpu", row->cpu);
	default:
		return put_symbol(&labels, row);
	}
}
