// SPDX-License-Identifier: GPL-2.0-only
/* probe FILE: for each address on standard input, a line of JSON with what the library says is there. */
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/lines.h"
#include "symbols/symtab.h"

static void describe(struct ev5_binary *binary, const struct ev5_symtab *symtab, u64 address)
{
	const struct ev5_range *range = ev5_symtab_find(symtab, address);
	struct json_object *json = json_object_new_object(), *inlined = ev5_json_array(json, "inlined");
	char *readable = range && range->name ? ev5_demangle(range->name) : NULL;
	struct ev5_source_line line;

	ev5_binary_line(binary, address, &line);
	ev5_json_text(json, "name", range ? range->name : NULL);
	ev5_json_text(json, "readable", readable);
	ev5_json_text(json, "file", line.file);
	ev5_json_count(json, "line", line.line);
	for (size_t i = 0; i < line.inlined_count; i++)
		json_object_array_add(inlined, json_object_new_string(line.inlined[i]));
	puts(json_object_to_json_string(json));
	json_object_put(json);
	free(readable);
}

int main(int argc, char **argv)
{
	struct ev5_binary *binary = argc == 2 ? ev5_binary_open(argv[1]) : NULL;
	struct ev5_symtab symtab = {};
	char text[32];

	if (!binary)
		return 2;
	ev5_symtab_load_elf(&symtab, binary);
	while (fgets(text, sizeof(text), stdin))
		describe(binary, &symtab, strtoull(text, NULL, 0));
	return 0;
}
