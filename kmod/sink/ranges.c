// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "sink/pages.h"
#include "sink/ranges.h"

#define COUNTERS_PER_PAGE	(PAGE_SIZE / sizeof(u64))
#define MAX_COUNTERS		(EV5_MAX_COUNTER_BYTES / sizeof(u64))

/* Stands for the set before the first. */
static const struct ev5_range_set no_set;

static int order(const struct ev5_range *range, u32 source, const struct pid *process, u64 start)
{
	if (range->as_asked.source != source)
		return range->as_asked.source < source ? -1 : 1;
	if (range->process != process)
		return range->process < process ? -1 : 1;
	return (range->as_asked.start > start) - (range->as_asked.start < start);
}

static const struct ev5_range *find(const struct ev5_range_set *set, u32 source,
				    const struct pid *process, u64 pc)
{
	unsigned int low = 0, high = set->count;
	const struct ev5_range *range;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (order(set->ranges[middle], source, process, pc) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	range = set->ranges[low - 1];
	return range->as_asked.source == source && range->process == process &&
	       pc < range->as_asked.end ? range : NULL;
}

bool ev5_ranges_count(const struct ev5_range_set *set, u32 source, const struct ev5_hit *hit)
{
	const struct ev5_range *range = find(set, source, NULL, hit->pc);
	atomic64_t *page;
	u64 index;

	if (!range && hit->regs)
		range = find(set, source, task_tgid(current), hit->pc);
	if (!range || !test_bit(smp_processor_id(), range->cpus) ||
	    (range->process && range->exec_id != READ_ONCE(current->self_exec_id)))
		return false;
	index = range->as_asked.first +
		((hit->pc - range->as_asked.start) >> range->as_asked.bucket_shift);
	page = page_address(set->pages[index / COUNTERS_PER_PAGE]);
	atomic64_inc(page + index % COUNTERS_PER_PAGE);
	return true;
}

static u64 last_bucket(const struct ev5prof_range *range)
{
	return (range->end - 1 - range->start) >> range->bucket_shift;
}

int ev5_range_check(const struct ev5prof_range *range)
{
	if (range->flags || range->reserved || range->end <= range->start ||
	    range->bucket_shift >= BITS_PER_TYPE(u64) || range->pid > INT_MAX ||
	    !ev5_source_exists(range->source))
		return -EINVAL;
	if (range->first >= MAX_COUNTERS || last_bucket(range) >= MAX_COUNTERS - range->first)
		return -ERANGE;
	return 0;
}

void ev5_range_free(struct ev5_range *range)
{
	if (range)
		put_pid(range->process);
	kfree(range);
}

static const struct ev5_range_set *current_set(struct ev5_ranges *ranges)
{
	return rcu_dereference_protected(ranges->set, lockdep_is_held(&ranges->mutex)) ?: &no_set;
}

static struct ev5_range_set *copy_set(const struct ev5_range_set *old, unsigned int more)
{
	struct ev5_range_set *set = kmalloc(struct_size(set, ranges, old->count + more),
					    GFP_KERNEL_ACCOUNT);
	unsigned int i;

	if (!set)
		return NULL;
	*set = *old;
	for (i = 0; i < old->count; i++)
		set->ranges[i] = old->ranges[i];
	return set;
}

/* Afterwards no sample sees the old set. */
static void replace_set(struct ev5_ranges *ranges, struct ev5_range_set *set)
{
	struct ev5_range_set *old = rcu_replace_pointer(ranges->set, set,
							lockdep_is_held(&ranges->mutex));

	if (!old)
		return;
	synchronize_rcu_expedited();
	if (old->pages != set->pages)
		kvfree(old->pages);
	kfree(old);
}

static bool overlap(const struct ev5_range *a, const struct ev5_range *b)
{
	return a->as_asked.source == b->as_asked.source &&
	       (a->process == b->process || !a->process || !b->process) &&
	       a->as_asked.start < b->as_asked.end && b->as_asked.start < a->as_asked.end;
}

/* Returns the pages that the counters then need. */
static long append(struct ev5_range_set *set, struct ev5_range **added, unsigned int count)
{
	size_t pages = set->page_count;
	unsigned int i, other;

	for (i = 0; i < count; i++) {
		const struct ev5prof_range *range = &added[i]->as_asked;

		for (other = 0; other < set->count; other++)
			if (overlap(added[i], set->ranges[other]))
				return -EEXIST;
		set->ranges[set->count++] = added[i];
		pages = max_t(size_t, pages, (range->first + last_bucket(range)) / COUNTERS_PER_PAGE + 1);
	}
	return pages;
}

static int grow_counters(struct ev5_range_set *set, size_t count, struct ev5_budget *budget)
{
	size_t old = set->page_count, i;
	s64 bytes = (count - old) * PAGE_SIZE;
	struct page **pages;
	int err = bytes ? budget->charge(budget, bytes) : 0;

	if (err || !bytes)
		return err;
	pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL_ACCOUNT);
	if (!pages || ev5_pages_alloc(pages + old, count - old, NUMA_NO_NODE)) {
		kvfree(pages);
		budget->charge(budget, -bytes);
		return -ENOMEM;
	}
	for (i = 0; i < old; i++)
		pages[i] = set->pages[i];
	set->pages = pages;
	set->page_count = count;
	return 0;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct ev5_range *a = *(struct ev5_range *const *)left;
	const struct ev5_range *b = *(struct ev5_range *const *)right;

	return order(a, b->as_asked.source, b->process, b->as_asked.start);
}

static int add_locked(struct ev5_ranges *ranges, struct ev5_range **added, unsigned int count,
		      struct ev5_budget *budget)
{
	const struct ev5_range_set *old = current_set(ranges);
	struct ev5_range_set *set;
	long pages;
	int err;

	if (old->count + count > EV5_MAX_RANGES)
		return -ERANGE;
	set = copy_set(old, count);
	if (!set)
		return -ENOMEM;
	pages = append(set, added, count);
	err = pages < 0 ? pages : grow_counters(set, pages, budget);
	if (err) {
		kfree(set);
		return err;
	}
	sort(set->ranges, set->count, sizeof(*set->ranges), compare_ranges, NULL);
	replace_set(ranges, set);
	return 0;
}

int ev5_ranges_add(struct ev5_ranges *ranges, struct ev5_range **added, unsigned int count,
		   struct ev5_budget *budget)
{
	int err;

	if (mutex_lock_killable(&ranges->mutex))
		return -EINTR;
	err = add_locked(ranges, added, count, budget);
	mutex_unlock(&ranges->mutex);
	return err;
}

/* Moves it behind the ranges that stay, whose order is kept. */
static int take_out(struct ev5_range_set *set, const struct ev5prof_range *wanted)
{
	unsigned int i;

	for (i = 0; i < set->count; i++) {
		struct ev5_range *range = set->ranges[i];

		if (range->as_asked.start != wanted->start || range->as_asked.pid != wanted->pid ||
		    range->as_asked.source != wanted->source)
			continue;
		for (set->count--; i < set->count; i++)
			set->ranges[i] = set->ranges[i + 1];
		set->ranges[i] = range;
		return 0;
	}
	return -ENOENT;
}

static int remove_locked(struct ev5_ranges *ranges, const struct ev5prof_range *removed,
			 unsigned int count)
{
	struct ev5_range_set *set = copy_set(current_set(ranges), 0);
	unsigned int i;

	if (!set)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		if (take_out(set, &removed[i])) {
			kfree(set);
			return -ENOENT;
		}
	}
	replace_set(ranges, set);
	for (i = 0; i < count; i++)
		ev5_range_free(set->ranges[set->count + i]);
	return 0;
}

int ev5_ranges_remove(struct ev5_ranges *ranges, const struct ev5prof_range *removed,
		      unsigned int count)
{
	int err;

	if (mutex_lock_killable(&ranges->mutex))
		return -EINTR;
	err = remove_locked(ranges, removed, count);
	mutex_unlock(&ranges->mutex);
	return err;
}

u64 ev5_ranges_counter_bytes(struct ev5_ranges *ranges)
{
	const struct ev5_range_set *set;
	u64 bytes;

	rcu_read_lock();
	set = rcu_dereference(ranges->set) ?: &no_set;
	bytes = (u64)set->page_count * PAGE_SIZE;
	rcu_read_unlock();
	return bytes;
}

int ev5_ranges_mmap(struct ev5_ranges *ranges, struct vm_area_struct *vma, u64 first_page)
{
	const struct ev5_range_set *set;
	int err;

	if (mutex_lock_killable(&ranges->mutex))
		return -EINTR;
	set = current_set(ranges);
	if (first_page >= set->page_count || vma_pages(vma) > set->page_count - first_page)
		err = set->page_count ? -EINVAL : -ENODATA;
	else
		err = ev5_pages_mmap(set->pages + first_page, vma);
	mutex_unlock(&ranges->mutex);
	return err;
}

void ev5_ranges_destroy(struct ev5_ranges *ranges)
{
	struct ev5_range_set *set = rcu_dereference_protected(ranges->set, true);

	if (!set)
		return;
	while (set->count)
		ev5_range_free(set->ranges[--set->count]);
	ev5_pages_free(set->pages, set->page_count);
	kvfree(set->pages);
	kfree(set);
}
