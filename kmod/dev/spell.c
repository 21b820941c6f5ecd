// SPDX-License-Identifier: GPL-2.0-only
/* Delivers the records of EV5PROF_CONFIG_WALL that stand for a spell, and accounts for all their samples. */
#include "dev/deliver.h"
#include "dev/wall.h"

/* A record with no stack, its spell and its other parts, and a report of counts before it. */
#define BARE_BYTES	512

/* What is sampled: a place, or else a counter's interrupt. */
struct subject {
	struct ev5_place *place;
	const struct ev5_tally *tally;
	const struct ev5_hit *hit;
};

/* In one instruction, since an NMI of the same source may come, and book a nested sample. */
#define book(client, field, samples)	this_cpu_add((client)->cpus->ledgers[(client)->wall->source].counts.field, samples)

static u32 write_subject(struct ev5prof_sample *sample, const struct ev5_format *format, const struct subject *subject)
{
	return subject->place ? ev5_sample_write_place(sample, format, subject->place) :
				ev5_sample_write(sample, format, subject->tally, subject->hit);
}

static void write_record(struct ev5_client *client, struct ev5_client_cpu *here, const struct subject *subject,
			 const struct ev5prof_spell *spell, u64 time)
{
	struct ev5prof_sample *sample = ev5_ring_next(&here->ring);
	u32 size = write_subject(sample, &client->first_format, subject);
	bool is_copied = !size;
	u64 *part;

	if (is_copied)
		size = write_subject(sample, &client->format, subject);
	part = (void *)sample + size;
	memcpy(part + 1, spell, sizeof(*spell));
	size = (void *)ev5_close_part(part, EV5PROF_PART_SPELL, sizeof(*spell) / sizeof(u64)) - (void *)sample;
	sample->header = (struct ev5prof_record){ size, EV5PROF_RECORD_SAMPLE, smp_processor_id(), time };
	sample->events = READ_ONCE(client->wall->events);
	sample->source = client->wall->source;
	ev5_ring_commit(&here->ring, size);
	if (is_copied)
		ev5_count_copy(client, here);
}

/* One record may stand for minutes, so in a ring that is nearly full it rather goes without its callers. */
static bool make_fit(const struct ev5_client *client, struct ev5_place *place, u64 room)
{
	if (room >= client->room_needed)
		return true;
	if (!place || room < BARE_BYTES + place->kernel_depth * sizeof(u64))
		return false;
	place->has_stack = false;
	return true;
}

static void keep(struct ev5_client *client, const struct subject *subject, const struct ev5prof_spell *spell, u64 time)
{
	struct ev5_client_cpu *here = this_cpu_ptr(client->cpus);
	struct ev5_ledger *ledger = &here->ledgers[client->wall->source];
	struct ev5_ring *ring = &here->ring;
	u64 used = ev5_ring_used(ring), head = ring->head;

	book(client, taken, spell->count);
	if (!make_fit(client, subject->place, ring->size - used)) {
		ev5_ring_count_loss(ring, spell->count);
		ev5_lose(ledger, &ledger->counts.lost_full, spell->count);
		return;
	}
	book(client, kept, spell->count);
	if (ledger->untold)
		ev5_tell_counts(ring, ledger, client->wall->source, time);
	write_record(client, here, subject, spell, time);
	ev5_wake_at_watermark(client, used, used + ring->head - head);
}

static void keep_place(struct ev5_client *client, struct ev5_place *place, const struct ev5prof_spell *spell, u64 time)
{
	if (!spell->count || !ev5_rights_cover_task(&client->rights, place->task))
		return;
	if (place->kernel_depth || !(place->task->flags & PF_KTHREAD)) {
		keep(client, &(struct subject){ place }, spell, time);
	} else {
		book(client, taken, spell->count);
		book(client, outside, spell->count);
	}
}

/* For both spells of a wait. An empty ring has all the room that there will ever be. */
bool ev5_spell_has_room(const struct ev5_client *client)
{
	const struct ev5_ring *ring = &this_cpu_ptr(client->cpus)->ring;
	u64 used = ev5_ring_used(ring);

	return !used || used + 2 * client->room_needed <= ring->size / 4 * 3;
}

void ev5_spell_deliver(struct ev5_client *client, struct ev5_due *due)
{
	u64 time = ktime_get_mono_fast_ns();

	ev5_begin_delivery();
	keep_place(client, &due->place, &due->spells[0], time);
	keep_place(client, &due->place, &due->spells[1], time);
	ev5_end_delivery();
	due->place.task = NULL;
}

/* Too big for the stack of an NMI. A CPU delivers one sample at a time. */
static DEFINE_PER_CPU(struct ev5_place, running_places);

static bool take_in_kernel(struct ev5_client *client, const struct ev5prof_spell *spell, const struct ev5_hit *hit)
{
	struct ev5_place *place = this_cpu_ptr(&running_places);

	if (!ev5_arch_has_saved_user_registers(hit->regs))
		return false;
	ev5_place_find(place, &client->format, current, EV5PROF_RUNNING);
	keep_place(client, place, spell, hit->time);
	return true;
}

/* No waiting thread's sample is ever skipped, so a running one's stands for those that were. */
bool ev5_spell_take_running(struct ev5_client *client, const struct ev5_tally *tally, const struct ev5_hit *hit)
{
	/* Pairs with the release in take_interval(). */
	u64 interval_ns = smp_load_acquire(&client->wall->interval_ns);
	u64 skipped = tally->skipped ? tally->skips.missed + tally->skips.throttled : 0;
	struct ev5prof_spell spell = { 1 + skipped, hit->time - skipped * interval_ns, hit->time, EV5PROF_RUNNING };

	if (!interval_ns || tally->source != client->wall->source || !hit->regs || READ_ONCE(client->muted) ||
	    is_idle_task(current) || !ev5_target_matches(&client->target, current))
		return false;
	if (client->format.flags & EV5PROF_CONFIG_NO_KERNEL && (hit->mode != EV5PROF_MODE_USER || !user_mode(hit->regs)))
		return !user_mode(hit->regs) && take_in_kernel(client, &spell, hit);
	if (!skipped || (!ev5_is_privileged(&client->rights) && !ev5_rights_cover_sample(&client->rights, hit)))
		return false;
	keep(client, &(struct subject){ NULL, tally, hit }, &spell, hit->time);
	return true;
}
