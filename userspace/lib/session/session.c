// SPDX-License-Identifier: LGPL-2.1-or-later
#include <malloc.h>
#include <time.h>

#include "resolve/zoom.h"
#include "session/state.h"

#define FIRST_VALUES_NS	(2 * NS_PER_S)

int ev5_session_open(struct ev5_session **opened, struct ev5_producer *producer, const char *output,
		     const struct ev5_loading *loading)
{
	struct ev5_session *session = ev5_alloc(1, sizeof(*session));

	*opened = session;
	session->producer = producer;
	session->max_bytes = EV5_DEFAULT_PROFILE_BYTES;
	ev5_resolver_init(&session->resolver, producer, &session->profile, loading ?: &(struct ev5_loading){});
	ev5_profile_init(&session->profile);
	if (!output)
		return 0;
	session->resolver.writer = ev5_writer_open(output, &session->profile);
	return session->resolver.writer ? 0 : ev5_blame(EV5_BAD_OUTPUT, "");
}

int ev5_session_close(struct ev5_session *session)
{
	int err;

	if (!session)
		return 0;
	err = session->resolver.writer ? ev5_writer_close(session->resolver.writer) : 0;
	ev5_resolver_free(&session->resolver);
	ev5_profile_free(&session->profile);
	free(session->polled.at);
	free(session);
	return err;
}

void ev5_session_copy_head(struct ev5_session *session)
{
	const struct ev5_profile *head = &session->producer->head;

	for (enum ev5_table table = 0; table < COUNT_OF(session->copied); table++) {
		const struct ev5_schema *schema = &ev5_schemas[table];

		while (session->copied[table] + 1 < ev5_rows(head, table)) {
			const u64 *own = head->tables[table].at + ++session->copied[table] * schema->width;
			u64 row[EV5_MAX_COLUMNS];

			for (size_t i = 0; i < schema->width; i++)
				row[i] = schema->refers[i] != EV5_REFERS_TO_TEXT ? own[i] :
					 ev5_text_id(&session->profile, ev5_text(head, own[i]));
			ev5_profile_add(&session->profile, table, row);
		}
	}
}

static void begin_profile(struct ev5_session *session)
{
	ev5_session_copy_head(session);
	if (!session->producer->is_past) {
		ev5_profile_set_number(&session->profile, EV5_FACT_DATE, time(NULL));
		ev5_profile_set_number(&session->profile, EV5_FACT_CLOCK_START, session->producer->start_ns);
	}
	session->next_values_ns = FIRST_VALUES_NS;
}

/* Done before the sources start, so that it takes none of their samples. */
static void prepare_profile(struct ev5_session *session)
{
	if (!session->producer->is_past)
		ev5_kernel_take_running(&session->producer->kernel);
	ev5_resolver_begin_profile(&session->resolver);
}

int ev5_session_start(struct ev5_session *session)
{
	struct ev5_producer *producer = session->producer;

	prepare_profile(session);
	if ((producer->ops->attach && producer->ops->attach(producer)) ||
	    (producer->zoom.name && ev5_zoom_start(&session->resolver)) ||
	    (producer->ops->start && producer->ops->start(producer)))
		return -1;
	begin_profile(session);
	return 0;
}

void ev5_session_renew(struct ev5_session *session)
{
	struct ev5_producer *producer = session->producer;

	producer->start_ns = ev5_now();
	session->changes_lost_before = producer->changes_lost;
	session->paused_ns = 0;
	session->paused_since = producer->is_paused ? producer->start_ns : 0;
	memset(session->copied, 0, sizeof(session->copied));
	ev5_profile_free(&session->profile);
	ev5_profile_init(&session->profile);
	prepare_profile(session);
	begin_profile(session);
	malloc_trim(0);
}

int ev5_session_mute(struct ev5_session *session, bool muted)
{
	return session->producer->ops->pause(session->producer, muted ? EV5PROF_MUTED : EV5PROF_SAMPLING);
}

static u64 paused_ns(const struct ev5_session *session, u64 now)
{
	return session->paused_ns + (session->paused_since ? now - session->paused_since : 0);
}

int ev5_session_pause(struct ev5_session *session, bool paused)
{
	u64 now = ev5_now();

	if (session->producer->ops->pause(session->producer, paused ? EV5PROF_PAUSED : EV5PROF_SAMPLING))
		return -1;
	session->producer->is_paused = paused;
	session->paused_ns = paused_ns(session, now);
	session->paused_since = paused ? now : 0;
	return 0;
}

int ev5_session_update_accounts(struct ev5_session *session)
{
	struct ev5_producer *producer = session->producer;

	if (producer->ops->give_accounts && producer->ops->give_accounts(producer))
		return -1;
	ev5_resolver_balance(&session->resolver);
	ev5_session_copy_head(session);
	return 0;
}

int ev5_session_settle(struct ev5_session *session)
{
	if (session->producer->ops->give(session->producer, true) < 0)
		return -1;
	ev5_bucketer_flush(&session->resolver.bucketer);
	return ev5_session_update_accounts(session);
}

void ev5_session_store_duration(struct ev5_session *session)
{
	u64 now = ev5_now();

	ev5_profile_set_number(&session->profile, EV5_FACT_DURATION, now - session->producer->start_ns);
	if (session->resolver.stacks.copies)
		ev5_profile_set_number(&session->profile, EV5_FACT_COPIED_STACKS, session->resolver.stacks.copies);
	if (paused_ns(session, now))
		ev5_profile_note(&session->profile, "sampling was paused for %s of this time",
				 ev5_duration_words(paused_ns(session, now)).text);
}

int ev5_session_stop(struct ev5_session *session)
{
	struct ev5_producer *producer = session->producer;

	if (producer->ops->stop)
		producer->ops->stop(producer);
	producer->running = 0;
	if (!producer->is_past)
		ev5_session_store_duration(session);
	if (ev5_session_settle(session))
		return -1;
	if (session->resolver.zoom)
		ev5_zoom_remark(session->resolver.zoom);
	if (session->resolver.in_transit)
		ev5_producer_note(producer, "the module's accounts and the counts that it gave differ by %lld samples",
				  (long long)session->resolver.in_transit);
	return 0;
}

struct ev5_profile *ev5_session_profile(struct ev5_session *session)
{
	return &session->profile;
}

struct ev5_status ev5_session_status(const struct ev5_session *session)
{
	const struct ev5_producer *producer = session->producer;
	u64 now = ev5_now();

	return (struct ev5_status){
		producer->source_count, producer->running, producer->is_paused, producer->start_ns,
		now - producer->start_ns - paused_ns(session, now), producer->buffer_bytes,
		session->resolver.tasks.by_pid.count, session->resolver.tasks.by_tid.count, session->resolver.objects.all.count,
		ev5_profile_bytes(&session->profile), session->max_bytes, session->resolver.is_full,
	};
}

void ev5_session_limit(struct ev5_session *session, u64 bytes)
{
	session->max_bytes = bytes;
}

struct ev5_account ev5_session_account(const struct ev5_session *session, u64 source)
{
	return ev5_resolver_account(&session->resolver, source);
}

u64 ev5_session_sum_processes(const struct ev5_session *session, u64 (*measure)(u32 pid))
{
	u64 sum = 0;

	ev5_each_value(struct ev5_process, process, &session->resolver.tasks.by_pid)
		sum += measure(process->pid);
	return sum;
}
