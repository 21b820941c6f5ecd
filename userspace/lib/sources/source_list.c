// SPDX-License-Identifier: LGPL-2.1-or-later
/* Several sources in one word, with perf's modifiers: cycles:u,page-faults:u@10. */
#include <ctype.h>

#include "sources/names.h"

#define MODIFIER_LETTERS	"ukhIGHpPSDWebR"

/* Cuts the modifiers out of @text. They may stand before or after the interval. */
static int take_modifiers(char *text, u32 *modifiers)
{
	char *colon = strrchr(text, ':');
	size_t length = colon ? strspn(colon + 1, MODIFIER_LETTERS) : 0;

	*modifiers = 0;
	if (!length || (colon[1 + length] && colon[1 + length] != '@'))
		return 0;
	for (const char *letter = colon + 1; letter <= colon + length; letter++) {
		if (!strchr("ukp", *letter))
			return ev5_misuse("'%s' has the modifier %c; of perf's there are u (user mode), k (kernel) and p (precise)",
					  text, *letter);
		*modifiers |= *letter == 'u' ? EV5_USER_ONLY : *letter == 'k' ? EV5_KERNEL_ONLY : EV5_PRECISE;
	}
	if (*modifiers & EV5_USER_ONLY && *modifiers & EV5_KERNEL_ONLY)
		*modifiers &= ~(EV5_USER_ONLY | EV5_KERNEL_ONLY);
	memmove(colon, colon + 1 + length, strlen(colon + 1 + length) + 1);
	return 0;
}

/* A comma between slashes is among a PMU's terms, as in cpu/event=0x3c,umask=0/. */
static size_t item_length(const char *text)
{
	size_t length = strcspn(text, ",");
	const char *slash = memchr(text, '/', length);
	const char *closing = slash && memchr(text, '=', length) ? strchr(slash + 1, '/') : NULL;

	return closing ? closing - text + strcspn(closing, ",") : length;
}

static int parse_item(const char *text, size_t length, struct ev5_spec *spec)
{
	char *item;
	u32 modifiers;
	int err;

	for (; length && strchr(" {", *text); length--)
		text++;
	while (length && strchr(" }", text[length - 1]))
		length--;
	item = ev5_format("%.*s", (int)length, text);
	err = take_modifiers(item, &modifiers) ?: ev5_parse_spec(item, spec);
	spec->modifiers = modifiers;
	free(item);
	return err;
}

/* Sources have numbers too, so time@1,5 could be two of them. */
static bool continues_number(const char *item, size_t length)
{
	return memchr(item, '@', length) && isdigit((u8)item[length - 1]) && item[length] &&
	       isdigit((u8)item[length + 1]) && strncasecmp(item + length + 2, "issue", strlen("issue")) != 0;
}

int ev5_parse_spec_list(const char *text, struct ev5_spec *specs, size_t *count, size_t most)
{
	size_t length;

	if (strstr(text, "}:"))
		return ev5_misuse("'%s' has modifiers for a group: write them behind each source, as in cycles:u,branches:u",
				  text);
	for (const char *next = text;; next += length + 1) {
		length = item_length(next);
		if (continues_number(next, length))
			return ev5_misuse("the comma in '%s' is ambiguous, as it also parts sources: write 1000000, 1M or 1.5ms",
					  text);
		if (*count == most)
			return most == EV5PROF_COUNTERS ? ev5_misuse("there are three counters, so there can be three sources at most") :
							  ev5_misuse("there can be %zu sources at most", most);
		if (parse_item(next, length, &specs[(*count)++]))
			return -1;
		if (!next[length])
			return 0;
	}
}

int ev5_parse_specs(const char *text, struct ev5_spec specs[EV5PROF_COUNTERS], size_t *count)
{
	return ev5_parse_spec_list(text, specs, count, EV5PROF_COUNTERS);
}

/* To perf, cache-misses is an event that works, and not the source that NT never had. */
void ev5_read_as_perf(struct ev5_spec *specs, size_t count)
{
	for (struct ev5_spec *spec = specs; spec < specs + count; spec++) {
		if (spec->source != EV5PROF_CACHE_MISSES)
			continue;
		spec->source = EV5PROF_NONE;
		ev5_parse_perf_event("cache-misses", &spec->event);
	}
}
