// SPDX-License-Identifier: GPL-2.0-only
#include <linux/tracepoint.h>

#include "dev/hook.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *tracepoint_of(const struct ev5_hook *hook)
{
	struct search search = { hook->name };

	for_each_kernel_tracepoint(match, &search);
	return search.found;
}

void ev5_hooks_detach(const struct ev5_hook *hooks, unsigned int count, void *data)
{
	while (count--)
		tracepoint_probe_unregister(tracepoint_of(&hooks[count]), hooks[count].probe, data);
}

int ev5_hooks_attach(const struct ev5_hook *hooks, unsigned int count, void *data)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		struct tracepoint *tracepoint = tracepoint_of(&hooks[i]);
		int err = tracepoint ? tracepoint_probe_register(tracepoint, hooks[i].probe, data) : -EOPNOTSUPP;

		if (err) {
			ev5_hooks_detach(hooks, i, data);
			return err;
		}
	}
	return 0;
}
