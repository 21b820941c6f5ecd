// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The running kernel's functions. kallsyms has no sizes, so a function ends at the
 * next symbol, and never beyond the kernel's text or its own module.
 */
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

char *ev5_read_modules(void)
{
	FILE *file = fopen("/proc/modules", "re");
	char *text = NULL;
	size_t size;

	if (!file || getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = ev5_format("%s", "");
	}
	if (file)
		fclose(file);
	return text;
}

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
	char *text = ev5_read_modules();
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

/* Returns the symbol's address, or zero if it has a module. */
static u64 add_line(struct ev5_symtab *symtab, char *line, const struct modules *modules)
{
	char *name, *owner;
	u64 address = strtoull(line, &name, 16);
	const struct module *module = NULL;
	struct ev5_range *range;
	bool is_code;

	if (!address || strlen(name) < 4)
		return 0;
	is_code = strchr("tTwW", name[1]);
	owner = name + 3 + strcspn(name + 3, "\t\n");
	if (*owner == '\t') {
		*strchrnul(owner, ']') = '\0';
		module = find_module(modules, owner + 2);
		is_code &= module && address - module->start < module->size;
	}
	*owner = '\0';
	if (name[3] == '$')
		return 0;
	is_code &= !ends_text(name + 3);
	/* What is no function still ends the one before it. */
	range = ev5_symtab_add(symtab, address, address, is_code ? name + 3 : NULL);
	range->sized = false;
	range->rank = name[1] != 'T';
	if (is_code)
		range->end = module ? module->start + module->size : UINT64_MAX;
	if (is_code && module)
		range->module = ev5_format("%s", module->name);
	return module ? 0 : address;
}

bool ev5_kernel_text(u64 *start, u64 *end)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024];

	*start = 0;
	*end = 0;
	while (file && !*end && fgets(line, sizeof(line), file)) {
		const char *name = strrchr(line, ' ') ?: "";

		if (!strcmp(name, " _stext\n"))
			*start = strtoull(line, NULL, 16);
		else if (!strcmp(name, " _etext\n"))
			*end = strtoull(line, NULL, 16);
	}
	if (file)
		fclose(file);
	return *start && *start < *end;
}

static bool any_module_below(const struct modules *modules, u64 address)
{
	ev5_each(module, modules)
		if (module->start <= address)
			return true;
	return false;
}

bool ev5_symtab_load_kernel(struct ev5_symtab *symtab, u64 highest, const char *modules_before)
{
	struct modules modules = steady_modules(modules_before);
	bool needs_modules = any_module_below(&modules, highest);
	FILE *file = fopen("/proc/kallsyms", "re");
	char *line = NULL;
	size_t size;

	/* The kernel's own symbols come first and in order, and are slow to read. */
	while (file && getline(&line, &size, file) > 0)
		if (add_line(symtab, line, &modules) > highest && !needs_modules)
			break;
	if (file)
		fclose(file);
	free(line);
	free(modules.at);
	ev5_symtab_seal(symtab);
	return symtab->ranges.count;
}
