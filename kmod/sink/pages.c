// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "compat.h"
#include "sink/pages.h"

#define GFP_SINK	(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

void ev5_pages_free(struct page **pages, size_t count)
{
	while (count--) {
		__free_page(pages[count]);
		cond_resched();
	}
}

int ev5_pages_alloc(struct page **pages, size_t count, int node)
{
	size_t i;

	for (i = 0; i < count; i++) {
		pages[i] = fatal_signal_pending(current) ? NULL : alloc_pages_node(node, GFP_SINK, 0);
		if (!pages[i]) {
			ev5_pages_free(pages, i);
			return -ENOMEM;
		}
		cond_resched();
	}
	return 0;
}

int ev5_pages_mmap(struct page **pages, struct vm_area_struct *vma)
{
	unsigned long count = vma_pages(vma);

	/* A child's copy of the mapping would keep the file, and so its holds, alive. */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return vm_insert_pages(vma, vma->vm_start, pages, &count);
}
