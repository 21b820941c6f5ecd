// SPDX-License-Identifier: LGPL-2.1-or-later
#include "producer/lines.h"

#define SEPARATORS	"\t;|,"
#define UTF8_MARK	"\xef\xbb\xbf"
#define UTF8_NBSP	"\xc2\xa0"
#define UTF8_NARROW_NBSP "\xe2\x80\xaf"

static ssize_t read_converted(void *context, char *text, size_t size)
{
	struct ev5_lines *lines = context;
	char *in = lines->wide;
	size_t room = size;

	lines->held += fread(in + lines->held, 1, sizeof(lines->wide) - lines->held, lines->source);
	iconv(lines->converter, &in, &lines->held, &text, &room);
	memmove(lines->wide, in, lines->held);
	return room < size || (!lines->held && !ferror(lines->source)) ? (ssize_t)(size - room) : -1;
}

static int convert_from_utf16(struct ev5_lines *lines)
{
	lines->converter = iconv_open("UTF-8", "UTF-16");
	if (lines->converter == (iconv_t)-1)
		return ev5_fail("cannot read %s, which is in UTF-16: %s", lines->name, strerror(errno));
	lines->file = ev5_allocated(fopencookie(lines, "r", (cookie_io_functions_t){ read_converted }));
	return 0;
}

int ev5_lines_open(struct ev5_lines *lines, const char *path)
{
	bool standard = !strcmp(path, "-");
	int first;

	*lines = (struct ev5_lines){
		.source = standard ? stdin : fopen(path, "re"),
		.name = standard ? "standard input" : path,
	};
	lines->file = lines->source;
	if (!lines->file)
		return ev5_fail("cannot open %s: %s", path, strerror(errno));
	/* Neither byte can begin UTF-8, so it is half of UTF-16's mark. */
	first = ungetc(getc(lines->file), lines->file);
	return first == 0xff || first == 0xfe ? convert_from_utf16(lines) : 0;
}

void ev5_lines_close(struct ev5_lines *lines)
{
	if (lines->file != lines->source) {
		fclose(lines->file);
		iconv_close(lines->converter);
	}
	if (lines->source && lines->source != stdin)
		fclose(lines->source);
}

int ev5_lines_fail(const struct ev5_lines *lines)
{
	return ev5_fail("%s, line %llu: %s", lines->name, lines->number, ev5_error());
}

/* Takes LF, CRLF and CR. Returns the length that it had, or -1 at the end. */
static long read_line(struct ev5_lines *lines)
{
	int character = getc_unlocked(lines->file);
	long length = 0;

	if (character == '\n' && lines->after_return)
		character = getc_unlocked(lines->file);
	if (character == EOF)
		return -1;
	for (; character != EOF && character != '\n' && character != '\r'; length++) {
		if (length < EV5_MAX_LINE - 1)
			lines->text[length] = (char)(character ?: '?');
		character = getc_unlocked(lines->file);
	}
	lines->text[ev5_min(length, EV5_MAX_LINE - 1)] = '\0';
	lines->after_return = character == '\r';
	lines->number++;
	return length;
}

static void blank_out(char *text, const char *sequence)
{
	while ((text = strstr(text, sequence))) {
		const char *rest = text + strlen(sequence);

		*text++ = ' ';
		memmove(text, rest, strlen(rest) + 1);
	}
}

/* Returns whether there was one. */
static bool cut_comment(char *text)
{
	char *hash = strchrnul(text, '#');
	char *slashes = strstr(text, "//");
	char *comment = slashes && slashes < hash ? slashes : hash;
	bool found = *comment;

	*comment = '\0';
	return found;
}

static void end_field(struct ev5_lines *lines, char *start, char *end, bool keep_empty)
{
	while (end > start && end[-1] == ' ')
		end--;
	*end = '\0';
	start += strspn(start, " ");
	if ((*start || keep_empty) && lines->count < EV5_MAX_FIELDS)
		lines->fields[lines->count++] = start;
}

/* Empty fields keep their places unless spaces separate, but none is left at the end. */
static void split(struct ev5_lines *lines, const char *separators)
{
	bool keep_empty = !strchr(separators, ' '), quoted = false;
	char *start = lines->split, *next = start;

	lines->count = 0;
	for (const char *in = lines->text; *in; in++) {
		if (*in == '"') {
			quoted = !quoted;
		} else if (!quoted && strchr(separators, *in)) {
			end_field(lines, start, next, keep_empty);
			start = ++next;
		} else {
			*next++ = (char)(*in == '\t' ? ' ' : *in);
		}
	}
	end_field(lines, start, next, keep_empty);
	while (lines->count && !*lines->fields[lines->count - 1])
		lines->count--;
}

void ev5_lines_split_at_spaces(struct ev5_lines *lines)
{
	split(lines, SEPARATORS " ");
}

static size_t count_unquoted(const char *text, char wanted)
{
	bool quoted = false;
	size_t count = 0;

	for (text += strspn(text, " \t"); *text; text++) {
		quoted ^= *text == '"';
		count += !quoted && *text == wanted;
	}
	return count;
}

/* The commonest is the line's only separator: beside semicolons, a comma is a decimal one. */
static void split_at_separator(struct ev5_lines *lines)
{
	char separator[] = " ";
	size_t most = 0;

	for (const char *candidate = SEPARATORS; *candidate; candidate++) {
		size_t count = count_unquoted(lines->text, *candidate);

		if (count > most) {
			most = count;
			*separator = *candidate;
		}
	}
	split(lines, separator);
}

int ev5_lines_next(struct ev5_lines *lines)
{
	long length;

	while ((length = read_line(lines)) >= 0) {
		if (!cut_comment(lines->text) && length >= EV5_MAX_LINE) {
			ev5_set_error(false, "it is longer than %d bytes; is this a text file?",
				      EV5_MAX_LINE - 1);
			return ev5_lines_fail(lines);
		}
		blank_out(lines->text, UTF8_MARK);
		blank_out(lines->text, UTF8_NBSP);
		blank_out(lines->text, UTF8_NARROW_NBSP);
		/* The end-of-file mark of old Windows programs. */
		blank_out(lines->text, "\x1a");
		split_at_separator(lines);
		if (lines->count)
			return 1;
	}
	if (ferror(lines->file))
		return ev5_fail("cannot read %s: %s", lines->name, strerror(errno));
	return 0;
}
