// SPDX-License-Identifier: LGPL-2.1-or-later
/* A function's instructions, each with its source line and its share. */
#include "analysis/exact.h"
#include "analysis/report.h"
#include "analysis/value_describe.h"

#define MAX_FUNCTION_BYTES	(4U << 20)

struct annotation {
	struct ev5_report report;
	bool has_values;
	struct ev5_value_profile values;
	struct ev5_exact_counts exact;
};

/* One function, and the rows of the address listing that lie in it. */
struct listing {
	struct ev5_report *report;
	const struct ev5_row *first;
	const struct ev5_row *end;
	/* NULL unless values are shown. */
	const struct ev5_value_profile *values;
	/* Likewise a model's counts. */
	const struct ev5_exact_counts *exact;
	u64 object;
	struct ev5_share share;
	struct ev5_grid *grid;
	struct json_object *instructions;
	struct ev5_source_line last_line;
	/* The source file that was last read. */
	char *source_path;
	DECLARE_ARRAY(char *) source;
};

static void forget_source(struct listing *listing)
{
	ev5_each(line, &listing->source)
		free(*line);
	listing->source.count = 0;
	free(listing->source_path);
}

/* Takes over @path. Text that is newer than the binary may not be what was compiled. */
static void read_source(struct listing *listing, char *path, struct ev5_binary *binary)
{
	int fd = ev5_source_open(binary, path);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t size;

	forget_source(listing);
	listing->source_path = path;
	if (!file)
		return;
	/* What a server sends has the date of the download. */
	if (ev5_modified_ns(fd) > binary->modified && (!binary->is_from_afar || binary->finder->archives.count))
		ev5_profile_note(&listing->report->view->profile,
				 "%s is newer than the binary, so its lines may have moved", path);
	while (getline(&line, &size, file) > 0) {
		line[strcspn(line, "\r\n")] = '\0';
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		*ev5_push(&listing->source) = ev5_copy(line + strspn(line, " "));
	}
	free(line);
	fclose(file);
}

static const char *source_text(struct listing *listing, const struct ev5_source_line *line,
			       struct ev5_binary *binary)
{
	char *path = ev5_source_path(line);

	if (listing->source_path && !strcmp(path, listing->source_path))
		free(path);
	else
		read_source(listing, path, binary);
	return line->line <= listing->source.count ? listing->source.at[line->line - 1] : "";
}

static double percent_of_function(const struct listing *listing, struct ev5_share share)
{
	return share.events ? 100.0 * (double)share.events / (double)listing->share.events : 0;
}

static void put_source_line(struct listing *listing, const struct ev5_source_line *line,
			    const char *text)
{
	struct ev5_grid *grid = listing->grid;

	if (line->file == listing->last_line.file && line->line == listing->last_line.line)
		return;
	listing->last_line = *line;
	for (int column = 0; column < (listing->exact ? 6 : 4); column++)
		ev5_grid_cell(grid, "%s", "");
	ev5_grid_cell(grid, "; %s:%u  %s", basename(line->file), line->line, text);
	ev5_grid_end_row(grid);
}

static void put_made_cell(struct ev5_grid *grid, char *text)
{
	ev5_grid_cell(grid, "%s", text ?: "");
	free(text);
}

static void put_values(struct listing *listing, u64 address)
{
	const struct ev5_site_values *site = ev5_values_at(listing->values, listing->object, address);
	char *brief = site ? ev5_operands_brief(&listing->report->view->profile, site) : NULL;

	if (brief || listing->exact)
		put_made_cell(listing->grid, brief);
}

static void put_count(struct ev5_grid *grid, u64 count)
{
	ev5_grid_cell(grid, ">%s", count ? ev5_words("%llu", count).text : "");
}

/* The bytes make way for a model's counts. */
static void put_instruction(struct listing *listing, u64 address, const char *bytes, const char *text, struct ev5_share share)
{
	const struct ev5_exact_site *exact = listing->exact ? ev5_exact_at(listing->exact, listing->object, address) : NULL;
	struct ev5_grid *grid = listing->grid;

	ev5_grid_cell(grid, ">%s", share.samples ?
		      ev5_words("%.2f%%", percent_of_function(listing, share)).text : "");
	put_count(grid, share.samples);
	if (exact) {
		put_count(grid, exact->events);
		put_count(grid, exact->executions);
		put_count(grid, exact->cycles);
	}
	ev5_grid_cell(grid, "0x%llx", address);
	if (!exact)
		ev5_grid_cell(grid, "%s", bytes);
	ev5_grid_cell(grid, "%s", text);
	if (listing->values)
		put_values(listing, address);
	if (exact && exact->wait_count)
		put_made_cell(grid, ev5_waits_brief(listing->report->view, exact, listing->first->frame.function));
	ev5_grid_end_row(grid);
}

/* Only a model has seen where a jump through a register leads. */
static char *target_of(struct listing *listing, u64 address, const struct ev5_instruction *instruction)
{
	u64 seen = listing->exact ? ev5_exact_at(listing->exact, listing->object, address)->target : 0;
	char *place = seen ? ev5_view_place(listing->report->view, seen) : NULL, *offset = place ? strrchr(place, '+') : NULL;

	if (offset && !strcmp(offset, "+0x0"))
		*offset = '\0';
	return place ?: ev5_view_target(listing->report->view, listing->object, instruction);
}

static void json_instruction(struct listing *listing, struct json_object *json, u64 address, struct ev5_share share)
{
	struct ev5_view *view = listing->report->view;

	ev5_json_count(json, "samples", share.samples);
	ev5_json_real(json, "percent", percent_of_function(listing, share));
	if (listing->values)
		ev5_operands_json(&view->profile, ev5_values_at(listing->values, listing->object, address), json);
	if (listing->exact)
		ev5_exact_json(view, ev5_exact_at(listing->exact, listing->object, address), json);
}

static void list_instruction(struct listing *listing, u64 address, const struct ev5_instruction *instruction, struct ev5_share share)
{
	struct json_object *json = listing->grid ? NULL : ev5_json_item(listing->instructions);
	char *target = target_of(listing, address, instruction);
	char *text = ev5_with_target(instruction, target ? ev5_copy(target) : NULL);
	struct ev5_binary *binary = ev5_images_binary(&listing->report->view->images, listing->object);
	struct ev5_source_line line;
	const char *source;

	ev5_binary_line(binary, address, &line);
	source = line.file ? source_text(listing, &line, binary) : NULL;
	if (json) {
		ev5_json_address(json, "address", address);
		ev5_json_text(json, "bytes", instruction->bytes);
		ev5_json_text(json, "instruction", text);
		ev5_json_text(json, "target", target);
		ev5_json_text(json, "file", line.file);
		ev5_json_count(json, "line_number", line.line);
		ev5_json_text(json, "source", source);
		json_instruction(listing, json, address, share);
	} else {
		if (source)
			put_source_line(listing, &line, source);
		put_instruction(listing, address, instruction->bytes, text, share);
	}
	free(text);
	free(target);
}

/* Where the code is not at hand, only the sampled addresses are listed. */
static void list_instructions(struct listing *listing, const struct ev5_symbol *symbol)
{
	u64 object = listing->object;
	struct ev5_view *view = listing->report->view;
	const struct ev5_row *row = listing->first;
	u64 address = symbol->object ? symbol->address : ev5_view_address(view, row->frame.location);
	u64 end = address + ev5_min(symbol->size, MAX_FUNCTION_BYTES);

	while (address < end || row < listing->end) {
		struct ev5_instruction instruction;
		struct ev5_share share = {};
		u64 next_hit;

		if (row < listing->end && ev5_view_address(view, row->frame.location) == address)
			share = row++->self[view->source];
		next_hit = row < listing->end ? ev5_view_address(view, row->frame.location) : end;
		ev5_disassemble(&listing->report->disassembler, &view->images, object, address,
				&instruction);
		if (instruction.length || share.samples)
			list_instruction(listing, address, &instruction, share);
		if (instruction.length && !*instruction.text)
			ev5_profile_note(&view->profile, "%s", instruction.may_be_longer ?
					 "after an instruction of unknown length, the listing goes on at the next sample" :
					 "instructions that the disassembler does not know, such as some of AVX-512, show only their bytes");
		/* A sample is sure to be at an instruction. */
		address = instruction.length && !instruction.may_be_longer && address < end ?
			  ev5_min(address + instruction.length, next_hit) : next_hit;
	}
}

static void put_heading(struct listing *listing, const struct ev5_function *function, FILE *out)
{
	const struct ev5_view *view = listing->report->view;

	fputc('\n', out);
	ev5_print_escaped(out, function->name);
	fputs(" in ", out);
	ev5_print_escaped(out, ev5_text(&view->profile, function->object_path));
	fprintf(out, ": %llu samples, %.2f%% +-%.2f of all. The shares below are of the function.\n",
		listing->share.samples, ev5_percent(view, view->source, listing->share),
		ev5_margin(view, view->source, listing->share));
	ev5_grid_titles(listing->grid, ev5_words(">Share,>Samples,%s,Instruction%s%s",
						 listing->exact ? ">Exact events,>Executions,>Cycles,Address" : "Address,Bytes",
						 listing->values ? ",Values" : "", listing->exact ? ",Cycles waited" : "").text);
}

static void json_heading(struct listing *listing, const struct ev5_function *function,
			 struct json_object *json)
{
	const struct ev5_view *view = listing->report->view;

	ev5_json_text(json, "symbol", function->name);
	ev5_json_text(json, "object", ev5_text(&view->profile, function->object_name));
	ev5_json_count(json, "samples", listing->share.samples);
	ev5_json_real(json, "percent", ev5_percent(view, view->source, listing->share));
	listing->instructions = ev5_json_array(json, "instructions");
}

static const struct ev5_location *location_of(const struct ev5_view *view, const struct ev5_row *row)
{
	return ev5_location_at(&view->profile, row->frame.location);
}

/* A function can have several copies: a JIT's, or those of two boots' kernels. */
static bool is_same_code(const struct ev5_view *view, const struct ev5_row *a, const struct ev5_row *b)
{
	const struct ev5_profile *profile = &view->profile;

	return a->frame.function == b->frame.function &&
	       location_of(view, a)->object == location_of(view, b)->object &&
	       ev5_symbol_at(profile, view->symbols[a->frame.location])->address ==
	       ev5_symbol_at(profile, view->symbols[b->frame.location])->address;
}

/* Lists the function of row @first, to @out or into @functions. Returns the row after it. */
static const struct ev5_row *list_function(struct annotation *annotation, const struct ev5_row *first,
					   FILE *out, struct json_object *functions)
{
	struct ev5_report *report = &annotation->report;
	struct ev5_view *view = report->view;
	const struct ev5_function *function = &view->functions.at[first->frame.function];
	struct ev5_grid grid = {};
	struct listing listing = {
		report, first, first,
		.values = annotation->has_values ? &annotation->values : NULL,
		.exact = report->has_exact ? &annotation->exact : NULL,
		.object = location_of(view, first)->object,
		.grid = functions ? NULL : &grid,
	};

	for (; listing.end < report->rows.at + report->rows.count &&
	       is_same_code(view, listing.end, first); listing.end++) {
		listing.share.samples += listing.end->self[view->source].samples;
		listing.share.events += listing.end->self[view->source].events;
	}
	if (functions)
		json_heading(&listing, function, ev5_json_item(functions));
	else
		put_heading(&listing, function, out);
	list_instructions(&listing, ev5_symbol_at(&view->profile, view->symbols[first->frame.location]));
	ev5_grid_print(&grid, out);
	forget_source(&listing);
	free(listing.source.at);
	return listing.end;
}

static void list_functions(struct annotation *annotation, FILE *out, struct json_object *functions)
{
	const struct ev5_report *report = &annotation->report;
	const struct ev5_row *row = report->rows.at;

	while (row < report->rows.at + report->rows.count)
		row = list_function(annotation, row, out, functions);
}

static void print_json(struct annotation *annotation, FILE *out)
{
	struct json_object *json = json_object_new_object(), *functions = json_object_new_array();

	list_functions(annotation, out, functions);
	ev5_header_json(annotation->report.view, json);
	json_object_object_add(json, "functions", functions);
	ev5_json_print(out, json);
}

/* The header comes first, but listing adds to its notes. */
static int print_text(struct annotation *annotation, FILE *out)
{
	char *listings = NULL;
	size_t length;
	FILE *held = open_memstream(&listings, &length);

	if (!held)
		return ev5_fail("out of memory");
	list_functions(annotation, held, NULL);
	fclose(held);
	ev5_header_print(annotation->report.view, out);
	fputs(listings, out);
	free(listings);
	return 0;
}

/* A bucket may begin within an instruction, and its samples are not that one's. */
static int refuse_buckets(const struct ev5_report *report)
{
	ev5_each(row, &report->rows)
		if (location_of(report->view, row)->kind == EV5_IN_BUCKET)
			return ev5_fail_as(EV5_BUCKETS_SPAN_CODE, "the samples are in buckets that span instructions");
	return 0;
}

static void load_values(struct annotation *annotation, struct ev5_view *view)
{
	const char *obstacle = view->options.dividing_filter;

	if (!ev5_has_values(&view->profile))
		return;
	annotation->has_values = !obstacle;
	if (obstacle)
		ev5_profile_note(&view->profile, "values are not shown, since %s cannot divide them",
				 obstacle);
	else
		ev5_values_load(&annotation->values, view);
}

int ev5_annotate(struct ev5_view *view, const char *symbol, bool json, FILE *out)
{
	struct ev5_report_options options = { EV5_BY_ADDRESS, EV5_ORDER_ADDRESS, symbol, .shows_executed = true };
	struct annotation annotation = {};
	int err = ev5_report_build(&annotation.report, view, &options) ?:
		  refuse_buckets(&annotation.report);

	load_values(&annotation, view);
	if (annotation.report.has_exact)
		ev5_exact_load(&annotation.exact, view);
	if (!err && json)
		print_json(&annotation, out);
	else if (!err)
		err = print_text(&annotation, out);
	ev5_value_profile_free(&annotation.values);
	ev5_exact_free(&annotation.exact);
	ev5_report_free(&annotation.report);
	return err;
}
