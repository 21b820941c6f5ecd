// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The running kernel's functions. kallsyms has no sizes, so a function ends at the
 * next symbol, and never beyond the kernel's text or its own module.
 */
#include <fcntl.h>

#include "base/quantity.h"
#include "symbols/symtab.h"

struct module {
	char name[64];
	u64 start;
	u64 size;
};

struct modules {
	struct module *at;
	size_t count;
	size_t capacity;
};

/* Holds the lines of one address, until the next address shows whether they are needed. */
struct sieve {
	const struct ev5_stretch *wanted;
	const struct ev5_stretch *end;
	DECLARE_ARRAY(char) lines;
	u64 address;
	/* Whether the symbols before were wanted, which these end. */
	bool ends_wanted;
};

static struct modules parse_modules(const char *text)
{
	struct modules modules = {};

	while (*text) {
		struct module module;

		if (sscanf(text, "%63s %llu %*s %*s %*s %llx", module.name, &module.size,
			   &module.start) == 3)
			*ev5_push(&modules) = module;
		text = strchrnul(text, '\n');
		text += !!*text;
	}
	return modules;
}

static const struct module *find_module(const struct modules *modules, const char *name)
{
	ev5_each(module, modules)
		if (!strcmp(module->name, name))
			return module;
	return NULL;
}

/* A module that took the place of another during the recording could lend it its names. */
static struct modules steady_modules(const char *text_before)
{
	char *text = ev5_read_whole("/proc/modules");
	struct modules now = parse_modules(text), before = parse_modules(text_before);

	ev5_each(old, &before) {
		const struct module *same = find_module(&now, old->name);

		if (same && same->start == old->start)
			continue;
		ev5_each(module, &now)
			if (module->start < old->start + old->size &&
			    old->start < module->start + module->size)
				module->size = 0;
	}
	free(before.at);
	free(text);
	return now;
}

/* Such as _stext and __irqentry_text_start, which share an address with a function. */
static bool is_boundary(const char *name)
{
	return *name == '_' && (strstr(name, "text_start") || strstr(name, "text_end") ||
				!strcmp(name, "_text") || !strcmp(name, "_stext"));
}

static bool ends_text(const char *name)
{
	return !strcmp(name, "_etext") || !strcmp(name, "_einittext") ||
	       !strncmp(name, "__pfx_", strlen("__pfx_")) || is_boundary(name);
}

static void add_line(struct ev5_symtab *symtab, char *line, const struct modules *modules)
{
	char *name, *owner;
	u64 address = strtoull(line, &name, 16);
	const struct module *module = NULL;
	struct ev5_range *range;
	bool is_code;

	is_code = strchr("tTwW", name[1]);
	owner = name + 3 + strcspn(name + 3, "\t\n");
	if (*owner == '\t') {
		*strchrnul(owner, ']') = '\0';
		module = find_module(modules, owner + 2);
		is_code &= module && address - module->start < module->size;
	}
	*owner = '\0';
	is_code &= !ends_text(name + 3);
	/* What is no function still ends the one before it. */
	range = ev5_symtab_add(symtab, address, address, is_code ? name + 3 : NULL);
	range->sized = false;
	range->rank = name[1] != 'T';
	if (is_code)
		range->end = module ? module->start + module->size : UINT64_MAX;
	if (is_code && module)
		range->module = ev5_copy(module->name);
}

u64 ev5_kallsyms_find(const char *path, const char *symbol)
{
	int fd = ev5_open_regular(AT_FDCWD, path, 0);
	FILE *file = fd < 0 ? NULL : ev5_allocated(fdopen(fd, "r"));
	struct ev5_words ending = ev5_words(" %s\n", symbol);
	char line[1024];
	bool found = false;

	while (file && !found && fgets(line, sizeof(line), file))
		found = !strcmp(strrchr(line, ' ') ?: "", ending.text);
	if (file)
		fclose(file);
	return found ? strtoull(line, NULL, 16) : 0;
}

void ev5_running_build_id(char *build_id)
{
	/* A note is three words, and then its name and its content, each in whole words. */
	u32 notes[1024] = {}, *next = notes;
	const u32 *end = notes + COUNT_OF(notes) - 1;

	ev5_read_file((char *)notes, sizeof(notes), "/sys/kernel/notes");
	*build_id = '\0';
	while (next + 4 < end && next[0] && (u64)next[0] + next[1] < (end - next - 4) * sizeof(u32)) {
		if (next[2] == NT_GNU_BUILD_ID && next[0] == sizeof("GNU") && !memcmp(next + 3, "GNU", sizeof("GNU")))
			ev5_hex(build_id, next + 4, next[1]);
		next += 3 + (next[0] + 3) / 4 + (next[1] + 3) / 4;
	}
}

static bool wants_a_module(const struct sieve *sieve, const struct modules *modules)
{
	ev5_each(module, modules) {
		size_t below = ev5_rank(sieve->wanted, sieve->end - sieve->wanted, sizeof(*sieve->wanted),
					module->start + module->size);

		if (below && sieve->wanted[below - 1].end > module->start)
			return true;
	}
	return false;
}

/* Zero for a line that is no symbol. Spelt out, as strtoull() would be most of a line's cost. */
static u64 symbol_address(const char *line, size_t length)
{
	const char *next = line;
	u64 address = 0;

	for (; *next > ' '; next++)
		address = address << 4 | ((*next & 15) + 9 * (*next >> 6));
	return length > (size_t)(next - line) + 3 && next[3] != '$' ? address : 0;
}

/* Adds the held lines if they are needed, now that their symbols are known to end at @until. */
static void sift(struct sieve *sieve, struct ev5_symtab *symtab, u64 until)
{
	bool wanted;

	while (sieve->wanted < sieve->end && sieve->wanted->end <= sieve->address)
		sieve->wanted++;
	wanted = sieve->wanted < sieve->end && sieve->wanted->start < until;
	for (size_t at = 0; (wanted || sieve->ends_wanted) && at < sieve->lines.count;) {
		char *line = sieve->lines.at + at;

		at += strlen(line) + 1;
		add_line(symtab, line, &(struct modules){});
	}
	sieve->ends_wanted = wanted;
	sieve->lines.count = 0;
	sieve->address = until;
}

static void hold_line(struct sieve *sieve, const char *line, size_t length)
{
	ev5_reserve(&sieve->lines, sieve->lines.count + length + 1);
	memcpy(sieve->lines.at + sieve->lines.count, line, length + 1);
	sieve->lines.count += length + 1;
}

/* The kernel's own symbols come first and in order, and are slow to read. */
static void read_symbols(struct ev5_symtab *symtab, FILE *file, struct sieve *sieve,
			 const struct modules *modules)
{
	bool to_the_end = wants_a_module(sieve, modules);
	char *line = NULL;
	ssize_t length;
	size_t size;

	while ((to_the_end || sieve->wanted < sieve->end) &&
	       ev5_unless_starved((length = getline(&line, &size, file)) > 0)) {
		u64 address = symbol_address(line, length);

		if (!address)
			continue;
		if (!memchr(line, '\t', length)) {
			if (address != sieve->address)
				sift(sieve, symtab, address);
			hold_line(sieve, line, length);
		} else if (to_the_end) {
			add_line(symtab, line, modules);
		}
	}
	sift(sieve, symtab, UINT64_MAX);
	free(line);
}

bool ev5_symtab_load_kernel(struct ev5_symtab *symtab, FILE *kallsyms,
			    const struct ev5_stretch *wanted, size_t count, const char *modules_before)
{
	struct modules modules = modules_before ? steady_modules(modules_before) : (struct modules){};
	struct sieve sieve = { wanted, wanted + count };

	read_symbols(symtab, kallsyms, &sieve, &modules);
	free(sieve.lines.at);
	free(modules.at);
	ev5_symtab_seal(symtab);
	return symtab->ranges.count;
}
