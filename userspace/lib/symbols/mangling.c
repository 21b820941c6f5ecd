// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * In the Itanium ABI, a template's argument may now be preceded by the declaration of its parameter (Tk, Tn, Ty, Tp),
 * and followed by a requires-clause (Q). To delete a declaration would renumber the substitutions after it. So it becomes
 * one more argument, behind a mark by which it is taken out of the parsed name.
 */
#include <ctype.h>

#include "base/bytes.h"
#include "symbols/demangle.h"

#define MARK	"Li" EV5_DECLARATION_MARK "E"
#define DIGITS	"0123456789"

/* The length of the token at @at. It is enough that no identifier or number is taken for codes. */
static size_t token_length(const char *at)
{
	char *end;
	size_t length;

	if (isdigit((u8)*at)) {
		length = strtoul(at, &end, 10);
		return end - at + strnlen(end, length);
	}
	if (*at == 'L' && islower((u8)at[1]))
		return 2 + strspn(at + 2, DIGITS "n");
	length = strchr("STA", *at) ? strspn(at + 1, *at == 'S' ? DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ" : DIGITS) : 0;
	if (strchr("STA", *at) && at[1 + length] == '_')
		return length + 2;
	return 1 + (strchr("STCD", *at) && isalnum((u8)at[1]));
}

/* The end of what begins with an I or an N. */
static const char *after_list(const char *at)
{
	int depth = 0;

	do {
		depth += !!strchr("INJXLF", *at) - (*at == 'E');
		at += token_length(at);
	} while (*at && depth > 0);
	return at;
}

static const char *after_name(const char *at)
{
	if (*at == 'N')
		return after_list(at);
	at += strncmp(at, "St", 2) ? 0 : 2;
	at += *at ? token_length(at) : 0;
	return *at == 'I' ? after_list(at) : at;
}

/* Returns how much of @at it has taken. As an encoding, a concept's name adds no substitution of its own. */
static size_t rewrite_declaration(struct ev5_bytes *out, const char *at)
{
	size_t length = at[1] == 'k' ? after_name(at + 2) - at : 2;

	if (at[1] == 'k' || at[1] == 'n')
		ev5_bytes_add(out, MARK "L_Z", strlen(at[1] == 'k' ? MARK "L_Z" : MARK));
	ev5_bytes_add(out, at + 2, length - 2);
	ev5_bytes_add(out, "E", at[1] == 'k');
	return length;
}

char *ev5_rewrite_mangling(const char *name, unsigned int cut)
{
	struct ev5_bytes out = {};
	bool has_news = false;

	for (size_t length; *name; name += length) {
		bool is_declaration = *name == 'T' && name[1] && strchr("knyp", name[1]);

		has_news |= is_declaration || *name == 'Q';
		if (*name == 'Q' || (is_declaration && cut))
			break;
		length = is_declaration ? rewrite_declaration(&out, name) : token_length(name);
		ev5_bytes_add(&out, name, is_declaration ? 0 : length);
	}
	/* A list that has come to be empty goes. */
	out.count -= cut && out.count && out.at[out.count - 1] == 'I';
	while (cut-- > 1)
		ev5_bytes_add(&out, "E", 1);
	ev5_bytes_add(&out, "", 1);
	if (has_news)
		return (char *)out.at;
	free(out.at);
	return NULL;
}
