/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Two profiles, compared function by function. Documentation/diff.rst has the statistics. */
#ifndef EV5_DIFF_H
#define EV5_DIFF_H

#include "analysis/report.h"

enum ev5_side { EV5_BEFORE, EV5_AFTER, EV5_SIDES };

/* In the order in which rows are shown. A diluted function lost share, though its own cost did not fall. */
enum ev5_verdict { EV5_GREW, EV5_SHRANK, EV5_DILUTED, EV5_NOISE };

/* What is compared. By default it is the cost, unless there is a doubt that the work was equal. */
enum ev5_basis { EV5_BY_DEFAULT, EV5_BY_COST, EV5_BY_SHARES };

/* The values are the tool's exit statuses. */
enum ev5_gate_outcome { EV5_GATE_PASSED = 0, EV5_GATE_FAILED = 1, EV5_GATE_UNDECIDED = 3 };

/* A smaller change is noise, however many samples show it. */
#define EV5_DIFF_LEAST_POINTS	1.0

struct ev5_diff_row {
	const char *symbol;
	const char *object;
	/* The side, and its frame, from which the row is labelled. */
	enum ev5_side side;
	struct ev5_view_frame frame;
	/* "running" or "waiting" if it has only such samples of its function, and else NULL. */
	const char *state;
	struct ev5_share self[EV5_SIDES];
	/* A part of @self. */
	struct ev5_share waiting[EV5_SIDES];
	/* In points. The margin holds for all rows at once. */
	double change;
	double margin;
	/* In percent of the function's own cost before; infinite for one that is new. */
	double growth;
	enum ev5_verdict verdict;
};

struct ev5_diff {
	struct ev5_view *views[EV5_SIDES];
	/* Compares time or events, and not shares. */
	bool absolute;
	/* Why shares are compared, though nobody asked for that; or NULL. */
	const char *doubt;
	/* How many standard deviations a margin is. */
	double deviations;
	/* A row for each function that was asked about, in that order. */
	DECLARE_ARRAY(struct ev5_diff_row) rows;
	/* Those that have samples of their own, the most telling first. */
	DECLARE_ARRAY(struct ev5_diff_row) ranked;

	struct ev5_strings names;
	struct ev5_map row_ids;
	struct ev5_map rows_of_functions;
	/* From a name or a build id of an object, and a side, to true. */
	struct ev5_map objects;
	/* From the name of a file before to its name after, where those differ. */
	struct ev5_map later_names;
};

/* Unless it is passed, @reason says why, and continues the name of @row if there is one. */
struct ev5_gate {
	enum ev5_gate_outcome outcome;
	const struct ev5_diff_row *row;
	char reason[256];
};

/* Each view's chosen source is compared. Whether it fails or not, the diff must be freed. */
int ev5_diff_build(struct ev5_diff *diff, struct ev5_view views[EV5_SIDES], enum ev5_basis basis);
void ev5_diff_free(struct ev5_diff *diff);
/* The index among @diff->rows, which it may extend. */
u32 ev5_diff_row_of(struct ev5_diff *diff, enum ev5_side side, struct ev5_view_frame frame);
/* Nanoseconds or events. */
u64 ev5_diff_weight(const struct ev5_diff *diff, enum ev5_side side, struct ev5_share share);
struct ev5_share ev5_diff_total(const struct ev5_diff *diff, enum ev5_side side);
/* Whether the total or a function truly grew by more than @percent. */
struct ev5_gate ev5_diff_gate(const struct ev5_diff *diff, double percent);
/* Why the two may not have done equal work on one machine, or NULL. */
const char *ev5_diff_doubt(const struct ev5_view *before, const struct ev5_view *after);
void ev5_diff_match_files(struct ev5_diff *diff);

/* A @limit of zero shows all rows. */
void ev5_diff_print(struct ev5_diff *diff, size_t limit, FILE *out);
struct json_object *ev5_diff_json(struct ev5_diff *diff, size_t limit);
void ev5_diff_print_html(struct ev5_diff *diff, FILE *out);
struct ev5_words ev5_diff_growth_words(const struct ev5_diff_row *row);

#endif
