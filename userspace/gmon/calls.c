// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * calls_add() runs at the entry of any function, in signal handlers too, and may
 * interrupt itself. So it takes no lock, and frees nothing that an interrupted
 * mcount may be using. It must leave errno and the vector registers alone, so it
 * is compiled for the general registers only and makes its own system calls.
 */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "calls.h"

#define FIRST_SLOTS	512ULL
#define GROWTH		4
/* How many tables a new thread looks at, to find one whose thread has ended. */
#define ADOPTION_TRIES	8
/* The callee of a slot that is being filled. */
#define CLAIMED		1

struct slot {
	struct arc arc;
} __attribute__((aligned(SLOT_BYTES)));

/* It is never more than half full. */
struct table {
	/* Of a slot's offset in bytes. */
	u64 mask;
	u64 used;
	/* Those of the used slots that count towards the limit. */
	u64 arcs;
	u64 dropped;
	struct table *next;
	u32 thread;
	/* It has been replaced by a larger one, but keeps its counts. */
	bool outgrown;
	struct slot slots[] __attribute__((aligned(TABLE_SLOTS)));
};

_Static_assert(offsetof(struct table, mask) == TABLE_MASK &&
	       offsetof(struct table, slots) == TABLE_SLOTS &&
	       offsetof(struct arc, callee) == SLOT_CALLEE &&
	       offsetof(struct arc, caller) == SLOT_CALLER &&
	       offsetof(struct arc, calls) == SLOT_CALLS, "mcount reads other offsets");

/* mcount reads these three. */
bool calls_on;
u64 calls_caller_mask;
__thread struct table *calls_table __attribute__((tls_model("initial-exec")));

static const struct settings *rules;
static struct table *tables, *next_to_try;
/* Calls of threads that could get no table. */
static u64 homeless_calls;

#define load(place)		__atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store(place, value)	__atomic_store_n(place, value, __ATOMIC_RELEASE)
#define bump(place)		__atomic_fetch_add(place, 1, __ATOMIC_RELAXED)

/* The last two arguments are always those of an anonymous mapping. */
static long raw_syscall(long number, long first, long second, long third, long fourth)
{
#ifdef __aarch64__
	register long x8 asm("x8") = number, x0 asm("x0") = first, x1 asm("x1") = second;
	register long x2 asm("x2") = third, x3 asm("x3") = fourth, x4 asm("x4") = -1, x5 asm("x5") = 0;

	asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
	return x0;
#else
	register long r10 asm("r10") = fourth, r8 asm("r8") = -1, r9 asm("r9") = 0;

	asm volatile("syscall" : "+a"(number)
		     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
		     : "rcx", "r11", "memory");
	return number;
#endif
}

static u32 own_thread(void)
{
	return raw_syscall(SYS_gettid, 0, 0, 0, 0);
}

static u64 slot_count(const struct table *table)
{
	return table->mask / SLOT_BYTES + 1;
}

static struct table *new_table(u64 slots)
{
	long address = raw_syscall(SYS_mmap, 0, (long)(TABLE_SLOTS + slots * SLOT_BYTES),
				   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
	struct table *table = (void *)address;

	if (address < 0)
		return NULL;
	table->mask = (slots - 1) * SLOT_BYTES;
	table->thread = own_thread();
	table->next = load(&tables);
	while (!__atomic_compare_exchange_n(&tables, &table->next, table, false, __ATOMIC_RELEASE,
					    __ATOMIC_ACQUIRE))
		;
	return table;
}

/* Keeps a program that makes threads all day from growing. */
static struct table *adopt_table(void)
{
	long process = raw_syscall(SYS_getpid, 0, 0, 0, 0);
	struct table *table;

	for (int tries = 0; tries < ADOPTION_TRIES; tries++) {
		u32 owner;

		table = load(&next_to_try) ?: load(&tables);
		if (!table)
			break;
		store(&next_to_try, table->next);
		owner = load(&table->thread);
		if (raw_syscall(SYS_tgkill, process, owner, 0, 0) == -ESRCH && !load(&table->outgrown) &&
		    __atomic_compare_exchange_n(&table->thread, &owner, own_thread(), false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return table;
	}
	return NULL;
}

/* The arc's slot, or the empty one where it belongs. */
static struct arc *probe(struct table *table, u64 caller, u64 callee)
{
	u64 offset = (caller * HASH_FACTOR + callee) * HASH_FACTOR >> HASH_SHIFT;

	for (;; offset += SLOT_BYTES) {
		struct arc *arc = &table->slots[(offset & table->mask) / SLOT_BYTES].arc;
		u64 found = load(&arc->callee);

		if (!found || (found == callee && arc->caller == caller))
			return arc;
	}
}

/* A handler that comes between the stores gives the arc a second slot; the counts add up. */
static struct arc *insert(struct table *table, u64 caller, u64 callee)
{
	struct arc *arc;
	u64 found;

	do {
		arc = probe(table, caller, callee);
		found = 0;
	} while (!__atomic_compare_exchange_n(&arc->callee, &found, CLAIMED, false, __ATOMIC_ACQUIRE,
					      __ATOMIC_ACQUIRE) &&
		 (found != callee || arc->caller != caller));
	if (!found) {
		bump(&table->used);
		arc->caller = caller;
		store(&arc->callee, callee);
	}
	return arc;
}

/* Only the keys move, so a count that is on its way to the old table is not lost. */
static struct table *grow(struct table *old)
{
	struct table *table = new_table(slot_count(old) * GROWTH);

	if (!table)
		return NULL;
	store(&old->outgrown, true);
	for (struct slot *slot = old->slots; slot < old->slots + slot_count(old); slot++)
		if (load(&slot->arc.callee) > CLAIMED)
			insert(table, slot->arc.caller, slot->arc.callee);
	table->arcs = old->arcs;
	return table;
}

static struct table *table_with_room(void)
{
	struct table *table = load(&calls_table);

	if (!table && !rules->per_thread)
		table = adopt_table();
	if (!table)
		table = new_table(FIRST_SLOTS);
	else if (table->used >= slot_count(table) / 2)
		table = grow(table);
	if (table)
		store(&calls_table, table);
	return table;
}

static bool is_wanted(u64 callee)
{
	for (size_t i = 0; i < rules->range_count; i++)
		if (bins_cover(&rules->ranges[i], callee - 1))
			return true;
	return !rules->range_count;
}

void calls_add(u64 caller, u64 callee)
{
	struct table *table = table_with_room();

	if (!table) {
		bump(&homeless_calls);
		return;
	}
	/* An unwanted arc gets a slot too, which keeps its next call off this path. */
	if (!probe(table, caller, callee)->callee && is_wanted(callee)) {
		if (table->arcs >= rules->max_arcs) {
			bump(&table->dropped);
			return;
		}
		bump(&table->arcs);
	}
	bump(&insert(table, caller, callee)->calls);
}

static void clear(struct table *table)
{
	memset(table->slots, 0, slot_count(table) * SLOT_BYTES);
	table->used = 0;
	table->arcs = 0;
	table->dropped = 0;
}

void calls_reset(const struct settings *settings)
{
	rules = settings;
	calls_caller_mask = settings->plain_counts ? 0 : UINT64_MAX;
	homeless_calls = 0;
	for (struct table *table = load(&tables); table; table = table->next)
		clear(table);
}

void calls_switch(bool on)
{
	store(&calls_on, on);
}

void calls_reset_in_child(void)
{
	u32 forker = calls_table ? calls_table->thread : 0;
	struct table **link = &tables;

	for (struct table *table; (table = *link);) {
		if (table->thread == forker) {
			clear(table);
			table->thread = own_thread();
			link = &table->next;
		} else {
			*link = table->next;
			munmap(table, TABLE_SLOTS + slot_count(table) * SLOT_BYTES);
		}
	}
	next_to_try = NULL;
	homeless_calls = 0;
}

static void take_from(struct table *table, u64 start, u64 end,
		      void (*take)(const struct arc *arc, u32 thread))
{
	for (struct slot *slot = table->slots; slot < table->slots + slot_count(table); slot++) {
		struct arc arc = { load(&slot->arc.callee), slot->arc.caller };

		if (arc.callee <= CLAIMED || !is_wanted(arc.callee) ||
		    (arc.callee - 1 - start >= end - start && arc.caller - 1 - start >= end - start))
			continue;
		arc.calls = __atomic_exchange_n(&slot->arc.calls, 0, __ATOMIC_RELAXED);
		if (arc.calls)
			take(&arc, load(&table->thread));
	}
}

void calls_take(u64 start, u64 end, void (*take)(const struct arc *arc, u32 thread))
{
	for (struct table *table = load(&tables); table; table = table->next)
		take_from(table, start, end, take);
}

u64 calls_dropped(void)
{
	u64 dropped = load(&homeless_calls);

	for (struct table *table = load(&tables); table; table = table->next)
		dropped += load(&table->dropped);
	return dropped;
}
