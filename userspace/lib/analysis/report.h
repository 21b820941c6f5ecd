/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples added up by one key or several. */
#ifndef EV5_REPORT_H
#define EV5_REPORT_H

#include "analysis/keys.h"
#include "analysis/slices.h"
#include "analysis/wakers.h"
#include "arch/disassemble.h"
#include "base/grid.h"
#include "base/text.h"

enum ev5_order {
	EV5_ORDER_SAMPLES,
	EV5_ORDER_TOTAL,
	EV5_ORDER_ADDRESS,
};

struct ev5_report_options {
	enum ev5_grouping by;
	enum ev5_order order;
	/* Only the rows of this function, and at most that many; neither changes a share. */
	const char *symbol;
	size_t limit;
	bool calls;
	/* "A/B". */
	const char *ratio;
	/* Also rows that have no samples, but by a model's counts have run. */
	bool shows_executed;
	/* The keys after the first, each of which comes once. */
	enum ev5_grouping then_by[EV5_GROUPINGS - 1];
	size_t further_keys;
	/* Zero leaves the choice to the report. */
	u64 slice_ns;
	/* For a profile of elapsed time: how many of the threads that held others up are listed. */
	size_t wakers;
};

struct ev5_call {
	u32 function;
	struct ev5_share share;
	struct ev5_share waiting;
};

struct ev5_calls {
	struct ev5_call *at;
	size_t count;
	size_t capacity;
};

struct ev5_row {
	struct ev5_share self[1 + EV5PROF_COUNTERS];
	/* These are of the chosen source. Of its own samples and of its total, a part is of waiting threads. */
	struct ev5_share waiting;
	struct ev5_share total;
	/* Beside the total, as each frame of each stack touches both. */
	const struct ev5_bucket *last_counted;
	struct ev5_share total_waiting;
	const struct ev5_highlight *highlight;
	struct ev5_calls callers;
	struct ev5_calls callees;
	/* Of the chosen source, by a model's counts. */
	u64 exact_events;
	bool is_unsampled;
	/* One of its samples, from which it is labelled. */
	struct ev5_view_frame frame;
	u32 thread;
	u32 cpu;
	/* Zero unless time is a key. */
	u32 slice;
	bool charged;
	u64 order[3];
};

struct ev5_report {
	struct ev5_view *view;
	struct ev5_report_options options;
	/* A set of EV5_KEY(). */
	u32 keys;
	bool has_totals;
	bool has_exact;
	bool has_highlights;
	/* Sources, if there is a ratio. */
	int dividend;
	int divisor;
	DECLARE_ARRAY(struct ev5_row) rows;
	struct ev5_slices slices;
	struct ev5_highlight *highlights;
	struct ev5_wakers wakers;
	struct ev5_disassembler disassembler;
};

static inline enum ev5_grouping ev5_key_at(const struct ev5_report_options *options, size_t index)
{
	return index ? options->then_by[index - 1] : options->by;
}

/* Whether rows by these keys also count the samples in what they call. */
static inline bool ev5_keys_have_totals(u32 keys)
{
	return keys & EV5_FRAME_KEYS && !(keys & (EV5_KEY(LINE) | EV5_KEY(ADDRESS)));
}

u32 ev5_key_set(const struct ev5_report_options *options);
/* Has the view keep what the report needs of each sample, and no more. */
void ev5_report_fit_view(const struct ev5_report_options *options, struct ev5_view_options *view);
/* Fails, with the names that are nearest. */
int ev5_fail_for_symbol(const struct ev5_view *view, const char *symbol);

/* Whether it fails or not, the report must be freed. */
int ev5_report_build(struct ev5_report *report, struct ev5_view *view,
		     const struct ev5_report_options *options);
void ev5_report_free(struct ev5_report *report);
void ev5_report_print(struct ev5_report *report, FILE *out);
/* Only the table, and only of the chosen source. */
void ev5_report_print_briefly(struct ev5_report *report, FILE *out);
void ev5_report_print_json(struct ev5_report *report, FILE *out);

double ev5_percent(const struct ev5_view *view, u32 source, struct ev5_share share);
double ev5_effective_samples(const struct ev5_view *view, u32 source);
/* Half the width of the share's 95% confidence interval, in points. */
double ev5_margin(const struct ev5_view *view, u32 source, struct ev5_share share);
void ev5_json_share(struct json_object *json, const struct ev5_view *view, u32 source, struct ev5_share share);
/* For a profile of elapsed time: the parts of @share that ran and that waited, as two cells or as members that begin with @prefix. */
void ev5_put_parts(struct ev5_grid *grid, const struct ev5_view *view, struct ev5_share share, struct ev5_share waiting);
void ev5_json_parts(struct json_object *json, const char *prefix, const struct ev5_view *view, struct ev5_share share,
		    struct ev5_share waiting);
void ev5_json_total(struct json_object *json, const struct ev5_view *view, struct ev5_share total, struct ev5_share waiting);
/* Not finite where the divisor has no samples. A NULL @row means all of them. */
double ev5_ratio(const struct ev5_report *report, const struct ev5_row *row);

/* A row's key: as cells if there is a @grid, else as members of @json. */
void ev5_row_describe(struct ev5_report *report, const struct ev5_row *row, struct ev5_grid *grid,
		      struct json_object *json);
void ev5_row_titles(const struct ev5_report *report, struct ev5_grid *grid);

/* What was recorded, how, and what is missing. Last, since other work adds notes. */
void ev5_header_print(struct ev5_view *view, FILE *out);
void ev5_header_json(struct ev5_view *view, struct json_object *json);
/* Adds a note for each gap in the accounts. */
void ev5_note_gaps(struct ev5_view *view);
/* A part of that. */
void ev5_note_silent_runtimes(struct ev5_view *view);
/* For reports: notes that a command mostly waited, or that idle threads have much of the elapsed time. */
void ev5_note_waits(struct ev5_view *view);
void ev5_print_notes(const struct ev5_view *view, const char *prefix, FILE *out);

/* An instruction's text with the name of its @target, which it frees, and which may be NULL. To be freed. */
char *ev5_with_target(const struct ev5_instruction *instruction, char *target);
int ev5_annotate(struct ev5_view *view, const char *symbol, bool json, FILE *out);

#endif
