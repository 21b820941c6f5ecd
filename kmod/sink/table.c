// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "sink/table.h"

#define LOG_BYTES_PER_CHAIN	128
/* Bounds the time in an interrupt. An entry that lies deeper gets a twin. */
#define MAX_CHAIN		8
#define HASH_FACTOR		0x9e3779b97f4a7c15ULL

u64 ev5_table_footprint(u64 size)
{
	return size + size / LOG_BYTES_PER_CHAIN * sizeof(u64) + 2 * PAGE_SIZE;
}

static int init_log(struct ev5_log *log, u64 size, int node)
{
	size_t chains = size / LOG_BYTES_PER_CHAIN;
	int err;

	log->chains = kvzalloc_node(chains * sizeof(u64), GFP_KERNEL_ACCOUNT, node);
	if (!log->chains)
		return -ENOMEM;
	err = ev5_ring_init(&log->ring, max_t(u64, size, PAGE_SIZE), node);
	if (err)
		return err;
	log->hash_shift = 64 - ilog2(chains);
	/* Position zero ends the chains, so it must lie behind the tail. */
	log->ring.head = log->ring.size;
	log->tail = log->ring.size;
	return 0;
}

/* Even if this fails, the table must be destroyed. */
int ev5_table_init(struct ev5_table *table, u64 size, int node)
{
	return init_log(&table->logs[0], size / 2, node) ?: init_log(&table->logs[1], size / 2, node);
}

void ev5_table_destroy(struct ev5_table *table)
{
	unsigned int side;

	for (side = 0; side < ARRAY_SIZE(table->logs); side++) {
		ev5_ring_destroy(&table->logs[side].ring);
		kvfree(table->logs[side].chains);
	}
	*table = (struct ev5_table){};
}

static struct ev5_slot *slot_at(const struct ev5_log *log, u64 position)
{
	return log->ring.data + (position & (log->ring.size - 1));
}

static struct ev5prof_sample *sample_of(struct ev5_slot *slot)
{
	return (void *)slot->entry.sample;
}

static void drop_oldest(struct ev5_log *log)
{
	log->tail += ev5_slot_size(sample_of(slot_at(log, log->tail))->header.size);
}

static void identify(struct ev5_identity *identity, const struct ev5prof_sample *sample)
{
	struct task_struct *task = current;

	BUILD_BUG_ON(sizeof(identity->name) != sizeof(task->comm));
	if (unlikely(sample->flags & EV5PROF_SAMPLE_FED)) {
		*identity = (struct ev5_identity){};
		return;
	}
	identity->start_time = task->start_time;
	identity->exec_id = task->self_exec_id;
	identity->code_pages = task->mm ? READ_ONCE(task->mm->exec_vm) : 0;
	memcpy(identity->name, task->comm, sizeof(identity->name));
}

/* Four at a time, so it may take in some of the identity that follows. */
static u64 hash_words(const u64 *word, const u64 *end)
{
	u64 hash = 0;

	for (; word < end; word += 4)
		hash = ((((hash + word[0]) * HASH_FACTOR + word[1]) * HASH_FACTOR + word[2]) *
			HASH_FACTOR + word[3]) * HASH_FACTOR;
	return hash;
}

static __always_inline bool same_four(const u64 *a, const u64 *b)
{
	return a[0] == b[0] && a[1] == b[1] && a[2] == b[2] && a[3] == b[3];
}

/* A key has eight words or more. From its end, so the first four may overlap the next. */
static __always_inline bool same_words(const u64 *a, const u64 *b, long count)
{
	while ((count -= 4) > 0)
		if (!same_four(a + count, b + count))
			return false;
	return same_four(a, b);
}

static struct ev5_slot *find(const struct ev5_log *log, u64 position, struct ev5_slot *wanted)
{
	const struct ev5prof_sample *sample = sample_of(wanted);
	u32 size = sample->header.size;
	size_t words = (size - sizeof(sample->header) + sizeof(struct ev5_identity)) / sizeof(u64);
	unsigned int steps;

	for (steps = 0; position >= log->tail && steps < MAX_CHAIN; steps++) {
		struct ev5_slot *slot = slot_at(log, position);

		if (slot->hash == wanted->hash && sample_of(slot)->header.size == size &&
		    same_words(slot->entry.sample + 2, wanted->entry.sample + 2, words))
			return slot;
		position = slot->older;
	}
	return NULL;
}

/* Spills the oldest entries until @bytes are free. */
static bool make_room(struct ev5_log *log, struct ev5_ring *spill, u32 bytes)
{
	while (log->ring.head - log->tail + bytes > log->ring.size) {
		const struct ev5prof_entry *oldest = &slot_at(log, log->tail)->entry;

		if (!ev5_ring_append(spill, &oldest->header))
			return false;
		drop_oldest(log);
	}
	return true;
}

static noinline bool insert(struct ev5_log *log, u64 *chain, struct ev5_ring *spill,
			    u32 longest_sample)
{
	struct ev5_slot *slot = ev5_ring_next(&log->ring);
	const struct ev5prof_record *first = &sample_of(slot)->header;

	if (!make_room(log, spill, ev5_slot_size(first->size) + ev5_slot_size(longest_sample)))
		return false;
	slot->entry.header = (struct ev5prof_record){
		sizeof(slot->entry) + first->size, EV5PROF_RECORD_ENTRY, first->cpu, first->time
	};
	slot->entry.count = 1;
	slot->older = *chain;
	*chain = log->ring.head;
	log->ring.head += ev5_slot_size(first->size);
	return true;
}

/*
 * Counts the sample that was built at ev5_log_next(). If neither the log nor @spill has
 * room for it, it is this one sample that is lost, and never an entry with its count.
 */
bool ev5_log_count(struct ev5_log *log, struct ev5_ring *spill, u32 longest_sample)
{
	struct ev5_slot *slot = ev5_ring_next(&log->ring), *found;
	struct ev5prof_sample *sample = sample_of(slot);
	void *end = (void *)sample + sample->header.size;
	u64 *chain;

	identify(end, sample);
	slot->hash = hash_words(slot->entry.sample + 2, end);
	chain = &log->chains[slot->hash >> log->hash_shift];
	found = find(log, *chain, slot);
	if (unlikely(!found))
		return insert(log, chain, spill, longest_sample);
	found->entry.count++;
	found->entry.header.time = sample->header.time;
	return true;
}

/* Takes as many whole entries as fit out of a log that is not in use. Returns their size. */
ssize_t ev5_log_drain(struct ev5_log *log, char __user *buffer, size_t length)
{
	size_t done = 0;

	while (!ev5_log_is_empty(log)) {
		const struct ev5prof_record *record = &slot_at(log, log->tail)->entry.header;

		if (record->size > length - done)
			return done ?: -EMSGSIZE;
		if (copy_to_user(buffer + done, record, record->size))
			return done ?: -EFAULT;
		done += record->size;
		drop_oldest(log);
		cond_resched();
	}
	return done;
}
