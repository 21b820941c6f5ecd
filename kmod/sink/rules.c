// SPDX-License-Identifier: GPL-2.0-only
/* Takes uploads. Each is copied first, then checked once, and never changes after it is published. */
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "model/rule.h"
#include "sink/rules.h"

#define CACHE_BYTES	(sizeof(struct ev5_cached_rule) << EV5_RULE_CACHE_BITS)
#define FIXED_BYTES	((s64)(sizeof(struct ev5_rules) + CACHE_BYTES * num_present_cpus()))

static atomic64_t total_bytes;

u64 ev5_rules_total_bytes(void)
{
	return atomic64_read(&total_bytes);
}

/* What the allocator rounds it up to, at most. */
static s64 footprint(size_t bytes)
{
	return roundup_pow_of_two(bytes);
}

static s64 map_footprint(const struct ev5_code_map *map)
{
	return map ? footprint(struct_size(map, areas, map->count)) : 0;
}

static int charge(struct ev5_rules *rules, s64 bytes)
{
	int err = rules->bytes + bytes > EV5_MAX_RULE_BYTES ? -ENOSPC : rules->budget->charge(rules->budget, bytes);

	if (err)
		return err;
	rules->bytes += bytes;
	atomic64_add(bytes, &total_bytes);
	return 0;
}

static void free_uploads(struct ev5_rules *rules)
{
	unsigned int i;

	for (i = 0; i < EV5PROF_MAP_SLOTS; i++)
		kvfree(rcu_replace_pointer(rules->maps[i], NULL, true));
	for (i = 0; i < EV5PROF_MAX_BLOCKS; i++) {
		if (!rcu_access_pointer(rules->blocks[i]))
			continue;
		kvfree(rcu_replace_pointer(rules->blocks[i], NULL, true));
		cond_resched();
	}
	charge(rules, -rules->bytes);
}

void ev5_rules_destroy(struct ev5_rules *rules)
{
	unsigned int cpu;

	if (!rules)
		return;
	free_uploads(rules);
	for_each_possible_cpu(cpu)
		kvfree(rules->caches ? *per_cpu_ptr(rules->caches, cpu) : NULL);
	free_percpu(rules->caches);
	rules->budget->charge(rules->budget, -rules->fixed_bytes);
	vfree(rules);
}

static bool create_caches(struct ev5_rules *rules)
{
	unsigned int cpu;

	rules->caches = alloc_percpu_gfp(struct ev5_cached_rule *, GFP_KERNEL_ACCOUNT);
	if (!rules->caches)
		return false;
	for_each_present_cpu(cpu) {
		*per_cpu_ptr(rules->caches, cpu) = kvzalloc_node(CACHE_BYTES, GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
		if (!*per_cpu_ptr(rules->caches, cpu))
			return false;
	}
	return true;
}

struct ev5_rules *ev5_rules_create(struct ev5_budget *budget)
{
	struct ev5_rules *rules = __vmalloc(sizeof(*rules), GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	s64 bytes = FIXED_BYTES;
	int err;

	if (!rules)
		return ERR_PTR(-ENOMEM);
	mutex_init(&rules->mutex);
	rules->budget = budget;
	err = budget->charge(budget, bytes);
	rules->fixed_bytes = err ? 0 : bytes;
	if (!err && create_caches(rules))
		return rules;
	ev5_rules_destroy(rules);
	return ERR_PTR(err ?: -ENOMEM);
}

/* The request's array, of items of @size, after a head of @head bytes. */
static void *copy_items(const struct ev5prof_rules *request, size_t head, size_t size)
{
	void *copy = kvmalloc(head + request->length * size, GFP_KERNEL_ACCOUNT);

	if (!copy)
		return ERR_PTR(-ENOMEM);
	if (!copy_from_user(copy + head, u64_to_user_ptr(request->items), request->length * size))
		return copy;
	kvfree(copy);
	return ERR_PTR(-EFAULT);
}

static bool block_is_valid(const struct ev5_rule_block *block)
{
	size_t i;

	for (i = 0; i < block->count; i++)
		if (block->rules[i].kind > EV5PROF_RULE_FROM_FP ||
		    (i ? block->rules[i].offset <= block->rules[i - 1].offset : block->rules[i].offset))
			return false;
	return block->count;
}

static int add_block(struct ev5_rules *rules, const struct ev5prof_rules *request)
{
	struct ev5_rule_block *block;
	int err;

	if (request->key >= EV5PROF_MAX_BLOCKS || request->length > EV5_BLOCK_BYTES)
		return -ERANGE;
	if (rcu_access_pointer(rules->blocks[array_index_nospec(request->key, EV5PROF_MAX_BLOCKS)]))
		return -EEXIST;
	block = copy_items(request, sizeof(*block), sizeof(*block->rules));
	if (IS_ERR(block))
		return PTR_ERR(block);
	block->count = request->length;
	err = block_is_valid(block) ? charge(rules, footprint(struct_size(block, rules, block->count))) : -EINVAL;
	if (err)
		kvfree(block);
	else
		rcu_assign_pointer(rules->blocks[request->key], block);
	return err;
}

static bool map_is_valid(const struct ev5_code_map *map)
{
	const u64 all_code = (u64)EV5PROF_MAX_BLOCKS << EV5PROF_BLOCK_SHIFT;
	const struct ev5prof_area *area;

	for (area = map->areas; area < map->areas + map->count; area++)
		if (area->start >= area->end || (area > map->areas && area->start < area[-1].end) ||
		    area->code >= all_code || area->end - area->start > all_code - area->code)
			return false;
	return true;
}

static struct ev5_code_map *make_map(struct ev5_rules *rules, const struct ev5prof_rules *request)
{
	struct ev5_code_map *map = copy_items(request, sizeof(*map), sizeof(*map->areas));
	int err;

	if (IS_ERR(map))
		return map;
	map->layout = request->key;
	map->serial = ++rules->serial;
	map->count = request->length;
	err = map_is_valid(map) ? charge(rules, map_footprint(map)) : -EINVAL;
	if (!err)
		return map;
	kvfree(map);
	return ERR_PTR(err);
}

/* It waits for the old one's readers, so that what is freed but not yet gone cannot pile up. */
static int set_map(struct ev5_rules *rules, const struct ev5prof_rules *request)
{
	struct ev5_code_map *map;

	if (request->length > EV5PROF_MAX_AREAS)
		return -ERANGE;
	map = request->length ? make_map(rules, request) : NULL;
	if (IS_ERR(map))
		return PTR_ERR(map);
	map = rcu_replace_pointer(rules->maps[request->key % EV5PROF_MAP_SLOTS], map, lockdep_is_held(&rules->mutex));
	if (!map)
		return 0;
	synchronize_rcu_expedited();
	charge(rules, -map_footprint(map));
	kvfree(map);
	return 0;
}

static int clear(struct ev5_rules *rules, const struct ev5prof_rules *request)
{
	if (request->length || request->key || request->items)
		return -EINVAL;
	WRITE_ONCE(rules->is_closed, true);
	synchronize_rcu_expedited();
	free_uploads(rules);
	/* Pairs with the acquire in ev5_unwind_user_stack(). */
	smp_store_release(&rules->is_closed, false);
	return 0;
}

int ev5_rules_upload(struct ev5_rules *rules, const struct ev5prof_rules *request)
{
	int err = -EINVAL;

	if (mutex_lock_killable(&rules->mutex))
		return -EINTR;
	if (request->kind == EV5PROF_UPLOAD_BLOCK)
		err = add_block(rules, request);
	else if (request->kind == EV5PROF_UPLOAD_MAP)
		err = set_map(rules, request);
	else if (request->kind == EV5PROF_UPLOAD_CLEAR)
		err = clear(rules, request);
	mutex_unlock(&rules->mutex);
	return err;
}
