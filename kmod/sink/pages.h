/* SPDX-License-Identifier: GPL-2.0-only */
/* The zeroed pages behind the sinks, which are charged to the caller's cgroup. */
#ifndef EV5_PAGES_H
#define EV5_PAGES_H

#include <linux/mm.h>

/* Fills in all of @pages or none. */
int ev5_pages_alloc(struct page **pages, size_t count, int node);
void ev5_pages_free(struct page **pages, size_t count);
/* The caller has checked that there are enough for @vma. */
int ev5_pages_mmap(struct page **pages, struct vm_area_struct *vma);

#endif
