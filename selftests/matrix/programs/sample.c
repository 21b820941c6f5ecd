// SPDX-License-Identifier: GPL-2.0-only
/* Inlining, cold parts, switches, callbacks, frames of changing size, and calls into much of the C library. */
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tree {
	struct tree *sides[2];
	long key;
};

static inline unsigned long mix(unsigned long x)
{
	return (x ^ x >> 29) * 0x9e3779b97f4a7c15UL;
}

static inline long key_of(long n)
{
	return (long)(mix(mix(n) + 1) % 1000);
}

static struct tree *insert(struct tree *tree, long key)
{
	if (!tree) {
		tree = calloc(1, sizeof(*tree));
		if (!tree)
			abort();
		tree->key = key;
	} else {
		tree->sides[key > tree->key] = insert(tree->sides[key > tree->key], key);
	}
	return tree;
}

static long *flatten(const struct tree *tree, long *next)
{
	if (!tree)
		return next;
	next = flatten(tree->sides[0], next);
	*next = key_of(tree->key);
	return flatten(tree->sides[1], next + 1);
}

static int compare(const void *a, const void *b)
{
	return (int)(*(const long *)a - *(const long *)b);
}

static __attribute__((noinline)) int describe(char *text, size_t size, long key)
{
	switch (key % 6) {
	case 0:
		return snprintf(text, size, "%ld", key) + 1;
	case 1:
		return snprintf(text, size, "%g", 1.0 / (double)key) + 2;
	case 2:
		return (int)strtod("12.5e1", NULL);
	case 3:
		return snprintf(text, size, "%#lx", mix(key)) * 3;
	case 4:
		return !!strstr(text, "e-0");
	default:
		return (int)strlen(text);
	}
}

static __attribute__((noinline)) int matches(const long *keys, size_t count, size_t room)
{
	__attribute__((aligned(64))) regex_t pattern;
	char *text = __builtin_alloca(room);
	int found = regcomp(&pattern, "^[0-9]+(\\.[0-9]*)?$", REG_EXTENDED);

	*text = '\0';
	while (count--)
		found += describe(text, room, keys[count]) + !regexec(&pattern, text, 0, NULL, 0);
	regfree(&pattern);
	return found;
}

/* Nothing calls it, so a linker may drop it and leave its lines behind. */
long never_called(long n)
{
	for (int i = 0; i < 40; i++)
		n += key_of(n) + printf("%ld", n);
	return n;
}

int main(int argc, char **argv)
{
	struct tree *tree = NULL;
	long keys[16];

	for (long i = 0; i < 16; i++)
		tree = insert(tree, key_of(i + argc));
	qsort(keys, flatten(tree, keys) - keys, sizeof(*keys), compare);
	return printf("%d\n", matches(keys, 16, 40 + argc)) < 0;
}
