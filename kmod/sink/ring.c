// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "sink/ring.h"

#define GFP_RING	(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static void free_ring_pages(struct page **pages, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++)
		__free_page(pages[i]);
	kvfree(pages);
}

/* The control page, then the data pages twice. */
static struct page **alloc_ring_pages(size_t data_pages, int node)
{
	struct page **pages = kvcalloc(1 + 2 * data_pages, sizeof(*pages), GFP_KERNEL_ACCOUNT);
	size_t i;

	if (!pages)
		return NULL;
	for (i = 0; i <= data_pages; i++) {
		pages[i] = fatal_signal_pending(current) ? NULL : alloc_pages_node(node, GFP_RING, 0);
		if (!pages[i]) {
			free_ring_pages(pages, i);
			return NULL;
		}
		cond_resched();
	}
	memcpy(pages + 1 + data_pages, pages + 1, data_pages * sizeof(*pages));
	return pages;
}

int ev5_ring_init(struct ev5_ring *ring, u64 size, int node)
{
	struct page **pages = alloc_ring_pages(size >> PAGE_SHIFT, node);
	void *base;

	if (!pages)
		return -ENOMEM;
	base = vmap(pages, ev5_ring_span(size) >> PAGE_SHIFT, VM_MAP, PAGE_KERNEL);
	if (!base) {
		free_ring_pages(pages, 1 + (size >> PAGE_SHIFT));
		return -ENOMEM;
	}
	*ring = (struct ev5_ring){
		.control = base,
		.data = base + PAGE_SIZE,
		.size = size,
		.pages = pages,
	};
	return 0;
}

void ev5_ring_destroy(struct ev5_ring *ring)
{
	if (!ring->size)
		return;
	vunmap(ring->control);
	free_ring_pages(ring->pages, 1 + (ring->size >> PAGE_SHIFT));
	*ring = (struct ev5_ring){};
}

int ev5_ring_mmap(struct ev5_ring *ring, struct vm_area_struct *vma)
{
	u64 length = vma->vm_end - vma->vm_start;

	if (!ring->size)
		return -ENXIO;
	if (length != PAGE_SIZE + ring->size && length != ev5_ring_span(ring->size))
		return -EINVAL;
	/* A child's copy of the mapping would keep the file, and so its holds, alive. */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return vm_map_pages_zero(vma, ring->pages, length >> PAGE_SHIFT);
}

/* Consumes exactly @length bytes, which the caller has seen to be there, or none. */
ssize_t ev5_ring_read(struct ev5_ring *ring, char __user *buffer, size_t length)
{
	u64 tail = READ_ONCE(ring->control->tail);

	if (copy_to_user(buffer, ring->data + (tail & (ring->size - 1)), length))
		return -EFAULT;
	smp_store_release(&ring->control->tail, tail + length); /* D */
	return length;
}
