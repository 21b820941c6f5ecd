// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>

#include "base/text.h"
#include "producer/trace.h"

#define DIGITS		"0123456789"
#define HEX_DIGITS	DIGITS "abcdefABCDEF"

static const char *const titles[EV5_TRACE_COLUMNS][4] = {
	[EV5_TRACE_PC] = { "pc", "address", "addr", "ip" },
	[EV5_TRACE_MODE] = { "mode" },
	[EV5_TRACE_EVENT] = { "event", "source" },
	[EV5_TRACE_COUNT] = { "count", "events", "n" },
};

int ev5_trace_open(struct ev5_trace *trace, const char *path, bool decimal)
{
	*trace = (struct ev5_trace){
		.decimal = decimal,
		.places = { 0, 1, 2, 3 },
		.width = EV5_TRACE_COLUMNS,
	};
	return ev5_lines_open(&trace->lines, path);
}

static bool is_title(const char *field, enum ev5_trace_column column)
{
	for (size_t i = 0; i < COUNT_OF(titles[0]) && titles[column][i]; i++)
		if (ev5_same_name(field, titles[column][i]))
			return true;
	return false;
}

/* A header that names all four columns may order them, and add others. */
static bool take_header(struct ev5_trace *trace)
{
	const struct ev5_lines *lines = &trace->lines;
	size_t places[EV5_TRACE_COLUMNS];

	for (enum ev5_trace_column column = 0; column < EV5_TRACE_COLUMNS; column++) {
		size_t place = 0;

		while (place < lines->count && !is_title(lines->fields[place], column))
			place++;
		if (place == lines->count)
			return false;
		places[column] = place;
	}
	memcpy(trace->places, places, sizeof(places));
	trace->width = lines->count;
	return true;
}

static int parse_pc(struct ev5_trace *trace, const char *text, u64 *pc)
{
	bool marked = !strncasecmp(text, "0x", 2);
	const char *digits = text + (marked ? 2 : 0);
	bool hex = marked || !trace->decimal;

	errno = 0;
	*pc = strtoull(digits, NULL, hex ? 16 : 10);
	if (!*digits || digits[strspn(digits, hex ? HEX_DIGITS : DIGITS)] || errno)
		return ev5_fail("'%s' is no PC: write a 64-bit address, such as 0x120001000", text);
	trace->ambiguous |= hex && !marked && digits[1] && !digits[strspn(digits, DIGITS)];
	return 0;
}

/* Copies a count without what spreadsheets add: 1,000 or 1 000 or +1000.0. 1.000 is refused. */
static bool plain_count(const char *text, char *plain)
{
	size_t run;

	text += *text == '+';
	for (bool first = true; (run = strspn(text, DIGITS)); first = false) {
		if (!first && run != 3)
			return false;
		plain = mempcpy(plain, text, run);
		*plain = '\0';
		text += run;
		if (!*text)
			return true;
		run = strspn(text + 1, "0");
		if (strchr(".,", *text) && run && run != 3 && !text[1 + run])
			return true;
		if (!strchr(", _'", *text++))
			return false;
	}
	return false;
}

/* 3.0E+03, as long as it is whole and a double has all its digits. */
static bool exponent_count(const char *text, u64 *count)
{
	char *end;
	double value = strtod(text, &end);

	if (!strpbrk(text, "eE") || text[strspn(text, DIGITS ".eE+")] || *end || value > 0x1p53)
		return false;
	*count = (u64)value;
	return (double)*count == value;
}

static int parse_count(const char *text, u64 *count)
{
	char plain[EV5_MAX_LINE];

	if (exponent_count(text, count))
		return 0;
	return ev5_parse_number(plain_count(text, plain) ? plain : text, "the count", UINT64_MAX,
				count);
}

static int parse_fields(struct ev5_trace *trace, struct ev5prof_emu_batch *batch)
{
	struct ev5_lines *lines = &trace->lines;
	const size_t *places = trace->places;
	char *event;

	for (enum ev5_trace_column column = 0; column < EV5_TRACE_COLUMNS; column++)
		if (places[column] >= lines->count || lines->count > trace->width)
			return ev5_fail("expected PC MODE EVENT COUNT, but found %zu field%s",
					lines->count, lines->count == 1 ? "" : "s");
	event = lines->fields[places[EV5_TRACE_EVENT]];
	for (char *gap = event; (gap = strpbrk(gap, " /"));)
		*gap = '-';
	return parse_pc(trace, lines->fields[places[EV5_TRACE_PC]], &batch->pc) ?:
	       ev5_parse_mode(lines->fields[places[EV5_TRACE_MODE]], &batch->mode) ?:
	       ev5_parse_ev5_event(event, &batch->event) ?:
	       parse_count(lines->fields[places[EV5_TRACE_COUNT]], &batch->count);
}

/* A header in other words: it comes first, and has neither a number nor a mode. */
static bool could_be_header(const struct ev5_trace *trace)
{
	u32 mode;

	for (size_t i = 0; i < trace->lines.count; i++)
		if (isdigit((u8)*trace->lines.fields[i]) ||
		    !ev5_parse_mode(trace->lines.fields[i], &mode))
			return false;
	return !trace->begun && trace->lines.count >= EV5_TRACE_COLUMNS;
}

int ev5_trace_parse(struct ev5_trace *trace, struct ev5prof_emu_batch *batch)
{
	struct ev5_lines *lines = &trace->lines;

	/* Separators may be mixed, or tabs doubled to line the columns up. */
	if (lines->count != trace->width && trace->width == EV5_TRACE_COLUMNS)
		ev5_lines_split_at_spaces(lines);
	if (!lines->count ||
	    (!isdigit((u8)*lines->fields[0]) && (take_header(trace) || could_be_header(trace))))
		return 0;
	if (parse_fields(trace, batch))
		return ev5_lines_fail(lines);
	trace->begun = true;
	return 1;
}

/* What stands above a header that names the columns is a title, and no error. */
static int skip_to_header(struct ev5_trace *trace)
{
	char *complaint = ev5_copy(ev5_error());
	struct ev5prof_emu_batch batch;
	bool found = false;

	while (!found && ev5_lines_next(&trace->lines) > 0) {
		found = take_header(trace);
		if (!found && ev5_trace_parse(trace, &batch) > 0)
			break;
	}
	ev5_set_error(false, "%s", complaint);
	free(complaint);
	return found ? 0 : -1;
}

int ev5_trace_next(struct ev5_trace *trace, struct ev5prof_emu_batch *batch)
{
	int result;

	while ((result = ev5_lines_next(&trace->lines)) > 0) {
		bool may_be_title = !trace->begun && strncasecmp(trace->lines.fields[0], "0x", 2) != 0;

		result = ev5_trace_parse(trace, batch);
		if (result < 0 && may_be_title)
			result = skip_to_header(trace);
		if (result)
			break;
	}
	return result;
}
