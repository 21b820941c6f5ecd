// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dwarf.h>

#include "symbols/demangle.h"
#include "symbols/scope_names.h"

#define MAX_SCOPES	64
#define MAX_REFERENCES	16

/* libdw 0.188 misreads DWARF 5's reference to a supplement, but knows GNU's equal one. */
bool ev5_origin_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &attribute) && !dwarf_attr(die, DW_AT_specification, &attribute))
		return false;
	attribute.form = attribute.form == DW_FORM_ref_sup4 ? DW_FORM_GNU_ref_alt : attribute.form;
	return dwarf_formref_die(&attribute, die);
}

static const char *inherited_text(Dwarf_Die die, int name)
{
	Dwarf_Attribute attribute;

	for (int hops = 0; !dwarf_hasattr(&die, name) && hops < MAX_REFERENCES && ev5_origin_of(&die);)
		hops++;
	return dwarf_formstring(dwarf_attr(&die, name, &attribute));
}

static const char *linkage_name(const Dwarf_Die *die)
{
	return inherited_text(*die, DW_AT_linkage_name) ?: inherited_text(*die, DW_AT_MIPS_linkage_name);
}

/* The entry that stands in the function's scope. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int hops = 0; hops < MAX_REFERENCES && ev5_origin_of(&die);)
		hops++;
	return die;
}

static bool is_type(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Replaces @scope by its child in which @wanted lies. @unnamed gets how many types without a name there are up to it. */
static bool descend(Dwarf_Die *scope, Dwarf_Off wanted, unsigned int *unnamed)
{
	Dwarf_Die next;

	if (dwarf_child(scope, scope))
		return false;
	for (*unnamed = 0;; *scope = next) {
		*unnamed += is_type(dwarf_tag(scope)) && !dwarf_diename(scope);
		if (dwarf_siblingof(scope, &next) || dwarf_dieoffset(&next) > wanted)
			return true;
	}
}

static void add_part(struct ev5_bytes *name, const char *part)
{
	ev5_bytes_add(name, "::", name->count ? 2 : 0);
	ev5_bytes_add(name, part, strlen(part));
}

static void add_scopes(struct ev5_bytes *name, Dwarf_Die die, int depth);

/* A function that encloses another has its own scopes wherever it is declared. */
static void begin_with_function(struct ev5_bytes *name, const Dwarf_Die *function, int depth)
{
	char *plain = linkage_name(function) ? ev5_demangle(linkage_name(function)) : NULL;

	name->count = 0;
	if (!plain && depth < MAX_REFERENCES)
		add_scopes(name, declaration_of(*function), depth + 1);
	add_part(name, plain ?: inherited_text(*function, DW_AT_name) ?: "{unnamed}");
	free(plain);
}

static void add_scopes(struct ev5_bytes *name, Dwarf_Die die, int depth)
{
	bool is_lambda = !strncmp(dwarf_diename(&die) ?: "", "operator()", strlen("operator()"));
	Dwarf_Die scope, function = {};
	unsigned int unnamed;

	dwarf_diecu(&die, &scope, NULL, NULL);
	for (int level = 0; level < MAX_SCOPES && descend(&scope, dwarf_dieoffset(&die), &unnamed) && scope.addr != die.addr; level++) {
		int tag = dwarf_tag(&scope);

		if (tag == DW_TAG_subprogram)
			function = scope;
		if (tag != DW_TAG_namespace && !is_type(tag))
			continue;
		if (function.addr)
			begin_with_function(name, &function, depth);
		function.addr = NULL;
		add_part(name, dwarf_diename(&scope) ?: tag == DW_TAG_namespace ? "(anonymous namespace)" :
			 ev5_words("{%s#%u}", is_lambda ? "lambda" : "unnamed type", unnamed).text);
	}
}

static int language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

char *ev5_function_name(Dwarf_Die function)
{
	const char *linked = linkage_name(&function), *own = linked ?: inherited_text(function, DW_AT_name);
	Dwarf_Die declaration = declaration_of(function);
	int language = language_of(&declaration);
	struct ev5_bytes name = {};

	if (own && (language == DW_LANG_Ada83 || language == DW_LANG_Ada95))
		return ev5_demangle_ada(own);
	if (!own || linked)
		return own ? ev5_copy(own) : NULL;
	if (language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11 && language != DW_LANG_Go)
		add_scopes(&name, declaration, 0);
	add_part(&name, own);
	ev5_bytes_add(&name, "", 1);
	return (char *)name.at;
}
