// SPDX-License-Identifier: LGPL-2.1-or-later
/* The running part of a session: samples, notices and accounts go into the profile. */
#include "record/session.h"

static void hear_source(struct ev5_session *session, const struct ev5prof_source_record *record)
{
	struct ev5_words name = ev5_source_name(record->source, &record->event);

	if (record->change == EV5PROF_CHANGE_REVOKED) {
		session->running &= ~(1U << session->index_of[record->source]);
		ev5_session_note(session, "%s was stopped by force after %s", name.text,
				 ev5_duration_words(record->header.time - session->start_ns).text);
	} else if (record->change == EV5PROF_CHANGE_INTERVAL) {
		ev5_session_note(session, "the interval of %s was set to %s during the recording; each sample weighs the one in force",
				 name.text,
				 ev5_interval_words(record->interval.interval,
						    record->flags & EV5PROF_SOURCE_TIME_UNIT).text);
	}
}

/* Returns whether a CPU may have come back. */
static bool hear_notices(struct ev5_session *session)
{
	struct ev5_ring *ring = &session->rings.notices;
	const struct ev5prof_record *record;
	bool cpus_changed = false;

	ev5_ring_refresh(ring);
	for (; (record = ev5_ring_peek(ring)); ring->tail += record->size) {
		const struct ev5prof_cpu_record *cpu = (const void *)record;

		if (record->type == EV5PROF_RECORD_SOURCE)
			hear_source(session, (const void *)record);
		if (record->type == EV5PROF_RECORD_CPU)
			session->lanes[record->cpu][session->index_of[cpu->source]].states |=
				1U << cpu->state;
		cpus_changed |= record->type == EV5PROF_RECORD_CPU;
	}
	ev5_ring_release(ring);
	return cpus_changed;
}

static void drain_ring(struct ev5_session *session, struct ev5_ring *ring, u64 until)
{
	struct ev5_lane *lanes = session->lanes[ring->cpu];
	const struct ev5prof_record *record;

	while ((record = ev5_ring_peek(ring)) && record->time < until) {
		if (record->type == EV5PROF_RECORD_SAMPLE) {
			const struct ev5prof_sample *sample = (const void *)record;
			u32 thread, node = ev5_stacks_add(&session->stacks, sample, &thread);

			ev5_run_add(session->writer, &lanes[session->index_of[sample->source]].run,
				    node, thread, sample->events, record->time - session->start_ns);
		}
		ring->tail += record->size;
		ev5_ring_release(ring);
	}
}

static void drain_until(struct ev5_session *session, u64 until)
{
	ev5_each(ring, &session->rings.cpus)
		drain_ring(session, ring, until);
}

/* What happened on a CPU between its return and this is known only from /proc. */
static void follow_returned_cpus(struct ev5_session *session)
{
	if (ev5_sideband_revive(&session->sideband))
		ev5_tasks_scan(&session->tasks, 0);
}

/*
 * Code is told of before it can run. So if the changes are read after the samples'
 * extent is fixed, each sample can be read against the memory of its moment.
 */
bool ev5_session_drain(struct ev5_session *session)
{
	bool cpus_changed = hear_notices(session), filling = false;
	u64 horizon = session->running ? ev5_now() : UINT64_MAX;
	const struct ev5_change *change;

	ev5_each(ring, &session->rings.cpus) {
		ev5_ring_refresh(ring);
		filling |= ring->head - ring->tail > ring->size / 8;
	}
	ev5_sideband_read(&session->sideband);
	while ((change = ev5_sideband_next(&session->sideband, horizon))) {
		drain_until(session, change->time);
		ev5_tasks_apply(&session->tasks, change);
	}
	drain_until(session, horizon);
	if (session->running)
		ev5_tasks_reap(&session->tasks, horizon);
	if (cpus_changed)
		follow_returned_cpus(session);
	return filling;
}

static int update_account(struct ev5_session *session, struct ev5_lane *lane, u32 source)
{
	struct ev5prof_account now;
	const struct ev5prof_counts *counts = &now.counts;
	struct ev5_account account;

	if (ev5_device_account(&session->device, source, lane->run.cpu, &now))
		return -1;
	/* After a stop, the state is that of other clients' holds. */
	if (session->running && (!session->sampling.cpus ||
				 ev5_cpus_has(session->sampling.cpus, lane->run.cpu)))
		lane->states |= 1U << now.state;
	account = (struct ev5_account){
		lane->run.source, lane->run.cpu, lane->states, counts->taken, counts->kept,
		counts->outside, counts->lost_full, counts->lost_nested, counts->missed,
		counts->throttled, counts->perf_throttles,
	};
	if (memcmp(&account, &lane->account, sizeof(account)) != 0)
		ev5_profile_add(&session->profile, EV5_ACCOUNTS, &account);
	lane->account = account;
	ev5_account_add(&session->totals, &account);
	return 0;
}

int ev5_session_flush(struct ev5_session *session)
{
	const struct ev5_sampling *sampling = &session->sampling;

	/* No notices come for the CPUs that are not sampled. */
	if (sampling->cpus && session->running)
		follow_returned_cpus(session);
	session->totals = (struct ev5_account){};
	ev5_each(ring, &session->rings.cpus) {
		for (size_t index = 0; index < sampling->spec_count; index++) {
			struct ev5_lane *lane = &session->lanes[ring->cpu][index];

			if (update_account(session, lane, sampling->specs[index].source))
				return -1;
			ev5_writer_take(session->writer, &lane->run);
		}
	}
	return ev5_writer_flush(session->writer);
}
