// SPDX-License-Identifier: LGPL-2.1-or-later
#include "symbols/demangle.h"
#include "symbols/symtab.h"

#define MAX_JOINED_NAMES	8

struct ev5_range *ev5_symtab_add(struct ev5_symtab *symtab, u64 start, u64 end, const char *name)
{
	struct ev5_range *range = ev5_push(&symtab->ranges);

	*range = (struct ev5_range){ start, end, .sized = true };
	range->name = name ? ev5_copy(name) : NULL;
	return range;
}

/* Of aliases, the one that a programmer would write comes first: malloc, not __libc_malloc. */
static int compare_ranges(const void *left, const void *right)
{
	const struct ev5_range *a = left, *b = right;

	if (a->start != b->start || !a->name || !b->name)
		return ev5_compare(a->start, b->start) ?: !a->name - !b->name;
	return b->sized - a->sized ?:
	       ev5_compare(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       ev5_compare(a->rank, b->rank) ?:
	       ev5_compare(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name);
}

static void free_range(struct ev5_range *range)
{
	free(range->name);
	free(range->module);
}

/* A label or an unwind range inside a function is a part of that function. */
static bool is_redundant(const struct ev5_range *range, const struct ev5_range *last, u64 named_end)
{
	if (last && last->start == range->start)
		return true;
	return range->start < named_end && (!range->name || !range->sized);
}

/* Such as f, __f and f.localalias. */
static bool is_variant(const char *a, const char *b)
{
	size_t length;

	a += strspn(a, "_");
	b += strspn(b, "_");
	length = strcspn(a, ".");
	return !strncmp(a, b, length) && (!b[length] || b[length] == '.');
}

/* Where a compiler or a linker has given several functions one copy of their code, the first gets all names. */
static void join_folded(struct ev5_range *first, const struct ev5_range *end)
{
	const struct ev5_range *last = first;
	struct ev5_bytes joined = {};
	size_t count = 1;

	for (const struct ev5_range *next = first + 1; next < end && next->start == first->start; next++) {
		if (!next->is_own || next->end != first->end || is_variant(next->name, last->name) || is_variant(next->name, first->name))
			continue;
		last = next;
		ev5_bytes_add(&joined, first->name, joined.count ? 0 : strlen(first->name));
		if (++count > MAX_JOINED_NAMES)
			continue;
		ev5_bytes_add(&joined, EV5_NAME_SEPARATOR, strlen(EV5_NAME_SEPARATOR));
		ev5_bytes_add(&joined, next->name, strlen(next->name));
	}
	if (count == 1)
		return;
	if (count > MAX_JOINED_NAMES)
		joined.count += sprintf(ev5_bytes_room(&joined, 64), EV5_NAME_SEPARATOR "%zu more", count - MAX_JOINED_NAMES);
	ev5_bytes_add(&joined, "", 1);
	free(first->name);
	first->name = (char *)joined.at;
}

void ev5_symtab_seal(struct ev5_symtab *symtab)
{
	struct ev5_range *last = NULL;
	u64 named_end = 0, reach = 0;

	ev5_sort(&symtab->ranges, compare_ranges);
	ev5_each(range, &symtab->ranges)
		if (range->is_own && (range == symtab->ranges.at || range[-1].start != range->start))
			join_folded(range, symtab->ranges.at + symtab->ranges.count);
	ev5_each(range, &symtab->ranges) {
		if (is_redundant(range, last, named_end)) {
			/* A name without a length takes that of its unwind range. */
			if (last && last->start == range->start && !last->sized && range->sized)
				last->end = range->end;
			free_range(range);
			continue;
		}
		if (last && !last->sized)
			last->end = ev5_min(last->end, range->start);
		if (range->name && range->sized)
			named_end = ev5_max(named_end, range->end);
		last = last ? last + 1 : symtab->ranges.at;
		*last = *range;
	}
	symtab->ranges.count = last ? last + 1 - symtab->ranges.at : 0;
	ev5_each(range, &symtab->ranges) {
		reach = ev5_max(reach, range->end);
		range->reach = reach;
	}
}

static int compare_starts(const void *left, const void *right)
{
	const struct ev5_range *a = left, *b = right;

	return ev5_compare(a->start, b->start) ?: ev5_compare(b->end, a->end);
}

/*
 * A table has no times, so where code was replaced nothing tells which of the names
 * a sample had. Every entry that overlaps one of another name is given up.
 */
size_t ev5_symtab_seal_undisputed(struct ev5_symtab *symtab)
{
	struct ev5_range *longest = NULL;
	size_t kept = 0, count = symtab->ranges.count;

	ev5_sort(&symtab->ranges, compare_starts);
	ev5_each(range, &symtab->ranges) {
		if (longest && range->start < longest->end &&
		    (longest->rank || strcmp(range->name, longest->name) != 0)) {
			longest->rank = 1;
			range->rank = 1;
		}
		if (!longest || range->end > longest->end)
			longest = range;
	}
	ev5_each(range, &symtab->ranges) {
		if (range->rank)
			free(range->name);
		else
			symtab->ranges.at[kept++] = *range;
	}
	symtab->ranges.count = kept;
	ev5_symtab_seal(symtab);
	return count - kept;
}

void ev5_symtab_move(struct ev5_symtab *symtab, u64 distance)
{
	ev5_each(range, &symtab->ranges) {
		range->start += distance;
		range->end += range->end == UINT64_MAX ? 0 : distance;
		range->reach += range->reach == UINT64_MAX ? 0 : distance;
	}
}

const struct ev5_range *ev5_symtab_find(const struct ev5_symtab *symtab, u64 address)
{
	size_t i = ev5_rank_in(&symtab->ranges, address);

	while (i-- && symtab->ranges.at[i].reach > address)
		if (symtab->ranges.at[i].end > address)
			return &symtab->ranges.at[i];
	return NULL;
}

const struct ev5_range *ev5_symtab_find_only(const struct ev5_symtab *symtab, u64 start, u64 size)
{
	size_t i = ev5_rank_in(&symtab->ranges, start + size - 1);
	const struct ev5_range *found = NULL;

	while (i-- && symtab->ranges.at[i].reach > start) {
		const struct ev5_range *range = &symtab->ranges.at[i];

		if (range->end <= ev5_max(start, range->start))
			continue;
		if (found)
			return NULL;
		found = range;
	}
	return found;
}

void ev5_symtab_free(struct ev5_symtab *symtab)
{
	ev5_each(range, &symtab->ranges)
		free_range(range);
	free(symtab->ranges.at);
	*symtab = (struct ev5_symtab){};
}
