// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis/report.h"
#include "export/common.h"

size_t ev5_exported_sources(const struct ev5_view *view, u32 sources[EV5PROF_COUNTERS])
{
	size_t count = 0;

	sources[count++] = view->source;
	for (u32 source = 1; source <= view->sources && !view->options.source; source++)
		if (source != view->source)
			sources[count++] = source;
	return count;
}

char *ev5_header_text(struct ev5_view *view)
{
	char *text = NULL;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	if (memory) {
		ev5_header_print(view, memory);
		fclose(memory);
	}
	return text ?: ev5_copy("");
}
