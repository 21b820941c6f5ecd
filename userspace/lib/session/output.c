// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a session has taken in goes to its file. */
#include "device/device.h"
#include "session/state.h"

#define RETIREMENT_GAP_NS	NS_PER_S
#define LONGEST_GAP_NS		(60 * NS_PER_S)
/* A recorder that is killed loses the counts of this long at most. */
#define SKETCH_GAP_NS		(4 * NS_PER_S)

/* Ever more rarely, so that the file grows with the logarithm of the time at first. */
static void write_counts(struct ev5_session *session, u64 elapsed)
{
	bool can_sketch = ev5_writer_can_sketch(session->resolver.writer);

	session->next_counts_ns = elapsed + ev5_min(ev5_max(elapsed / 4, 2 * NS_PER_S), can_sketch ? LONGEST_GAP_NS : SKETCH_GAP_NS);
	session->next_accounts_ns = 0;
	ev5_writer_take_buckets(session->resolver.writer, elapsed);
	ev5_bucketer_reset(&session->resolver.bucketer);
}

/* Accounts change all the time, so they too are written ever more rarely. */
static void take_rows(struct ev5_session *session, u64 elapsed)
{
	struct ev5_resolver *resolver = &session->resolver;

	ev5_session_copy_head(session);
	if (elapsed >= session->next_accounts_ns) {
		ev5_resolver_store_accounts(resolver);
		session->next_accounts_ns = session->producer->aggregates ? UINT64_MAX : elapsed + ev5_min(elapsed / 64, LONGEST_GAP_NS);
	}
	ev5_each(lane, &resolver->lanes)
		ev5_writer_take(resolver->writer, &lane->run);
}

int ev5_session_write_rows(struct ev5_session *session)
{
	session->next_accounts_ns = 0;
	take_rows(session, ev5_now() - session->producer->start_ns);
	return ev5_writer_flush(session->resolver.writer);
}

int ev5_session_publish(struct ev5_session *session)
{
	return ev5_writer_publish(session->resolver.writer);
}

static void check_size(struct ev5_session *session)
{
	if (session->resolver.is_full || !session->producer->aggregates || ev5_profile_bytes(&session->profile) < session->max_bytes)
		return;
	session->resolver.is_full = true;
	ev5_profile_note(&session->profile, "the profile was full after %s, at %s; all later samples are among the lost",
			 ev5_duration_words(ev5_now() - session->producer->start_ns).text, ev5_size_words(session->max_bytes).text);
}

static int write_news(struct ev5_session *session, u64 elapsed)
{
	struct ev5_resolver *resolver = &session->resolver;
	bool aggregates = session->producer->aggregates;

	if (aggregates && elapsed < ev5_min(session->next_counts_ns, session->next_sketch_ns))
		return 0;
	session->next_sketch_ns = elapsed + SKETCH_GAP_NS;
	if (aggregates && ev5_session_settle(session))
		return -1;
	if (aggregates && elapsed >= session->next_counts_ns)
		write_counts(session, elapsed);
	if (resolver->values && elapsed >= session->next_values_ns) {
		ev5_values_write(resolver->values);
		session->next_values_ns = 2 * elapsed;
	}
	take_rows(session, elapsed);
	return session->profile.buckets.count ? ev5_writer_sketch(resolver->writer, elapsed) : ev5_writer_flush(resolver->writer);
}

int ev5_session_flush(struct ev5_session *session)
{
	u64 now = ev5_now();

	if (now >= session->next_retirement_ns) {
		ev5_resolver_retire(&session->resolver, now);
		session->next_retirement_ns = now + RETIREMENT_GAP_NS - NS_PER_MS;
	}
	ev5_resolver_sweep(&session->resolver);
	if (ev5_session_update_accounts(session))
		return -1;
	if (session->resolver.writer)
		return write_news(session, now - session->producer->start_ns);
	check_size(session);
	return 0;
}

static int write_all_but_names(struct ev5_session *session)
{
	const struct ev5_producer *producer = session->producer;

	if (producer->running)
		ev5_session_store_duration(session);
	if (producer->changes_lost > session->changes_lost_before)
		ev5_profile_note(&session->profile, "%llu forks, execs and mappings were lost in all",
				 producer->changes_lost - session->changes_lost_before);
	if (producer->aggregates)
		write_counts(session, ev5_now() - producer->start_ns);
	if (session->resolver.values)
		ev5_values_write(session->resolver.values);
	ev5_counts_write(&session->resolver.counts, &session->profile);
	return ev5_session_write_rows(session);
}

void ev5_session_disown(struct ev5_session *session)
{
	session->producer->ops->disown(session->producer);
}

int ev5_session_write_copy(struct ev5_session *session, int fd, const char *name)
{
	session->resolver.writer = ev5_writer_open_fd(fd, name, &session->profile);
	return session->resolver.writer ? write_all_but_names(session) : -1;
}

void ev5_session_name(struct ev5_session *session, bool again)
{
	session->resolver.objects.images.keeps_symtabs = again;
	ev5_objects_name(&session->resolver.objects);
}

int ev5_session_write_names(struct ev5_session *session)
{
	ev5_session_name(session, false);
	if (ev5_writer_flush(session->resolver.writer))
		return -1;
	/* In a chunk of its own, so that it cannot outlast any of the names. */
	ev5_profile_set_number(&session->profile, EV5_FACT_COMPLETE, true);
	return ev5_writer_flush(session->resolver.writer);
}

static int check_sources(const struct ev5_session *session)
{
	for (size_t row = 1; row <= session->producer->source_count; row++) {
		const char *name = ev5_text(&session->profile, ev5_source_at(&session->profile, row)->name);
		struct ev5_account account = ev5_session_account(session, row);

		if (!account.kept && account.states & 1U << EV5PROF_CPU_SILENT)
			return ev5_fail_silent(name);
		if (!account.kept && account.states & 1U << EV5PROF_CPU_STARVED)
			return ev5_fail_starved(name);
	}
	return 0;
}

int ev5_session_finish(struct ev5_session *session)
{
	if (!session->resolver.writer) {
		ev5_resolver_store_accounts(&session->resolver);
		return check_sources(session);
	}
	/* The samples first: they are safe then, whatever happens while naming. */
	return write_all_but_names(session) ?: ev5_session_write_names(session) ?: check_sources(session);
}
