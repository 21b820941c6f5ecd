/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef EV5_HOOK_H
#define EV5_HOOK_H

#include <linux/types.h>

/* A probe for the kernel's tracepoint of that name, which need not be exported. */
struct ev5_hook {
	const char *name;
	void *probe;
};

/* Attaches all or none. Probes may still run after they have been detached. */
int ev5_hooks_attach(const struct ev5_hook *hooks, unsigned int count, void *data);
void ev5_hooks_detach(const struct ev5_hook *hooks, unsigned int count, void *data);

#endif
