// SPDX-License-Identifier: LGPL-2.1-or-later
#include "emu/trace.h"

/* Their samples fill less than a default ring, even as entries that spill. */
#define INTERRUPTS_PER_CALL	4096

struct replay {
	struct ev5_session session;
	struct ev5_trace *trace;
	u32 cpu;
	struct ev5prof_emu_batch batches[EV5PROF_FEED_MAX_BATCHES];
};

/* The lowest that is online, so that two replays give the same profile. */
static u32 choose_cpu(void)
{
	char online[16];

	return strtoul(ev5_read_file(online, sizeof(online), "/sys/devices/system/cpu/online"),
		       NULL, 10);
}

static int feed(struct replay *replay, u32 length)
{
	struct ev5prof_emu_feed feed = {
		.cpu = replay->cpu,
		.batches = (uintptr_t)replay->batches,
		.length = length,
		.max_interrupts = INTERRUPTS_PER_CALL,
	};

	while (feed.next < length) {
		if (ev5_device_emu_feed(&replay->session.device, &feed))
			return -1;
		ev5_session_drain(&replay->session);
	}
	return 0;
}

static int feed_all(struct replay *replay)
{
	u32 length = 0;
	int result;

	while ((result = ev5_trace_next(replay->trace, &replay->batches[length])) > 0) {
		if (++length < EV5PROF_FEED_MAX_BATCHES)
			continue;
		if (feed(replay, length))
			return -1;
		length = 0;
	}
	if (!result && !replay->trace->begun)
		return ev5_fail("%s has no events: a line is PC MODE EVENT COUNT",
				replay->trace->lines.name);
	return result ?: feed(replay, length);
}

static void remark(struct replay *replay)
{
	struct ev5_session *session = &replay->session;

	if (replay->trace->ambiguous)
		ev5_session_note(session, "PCs without 0x were read as hexadecimal; if they are not, add --decimal");
	for (size_t index = 0; index < session->sampling.spec_count; index++)
		if (!session->lanes[replay->cpu][index].latest.taken)
			ev5_session_note(session, "the trace has less than one interval of %s; choose a source and an interval with -s",
					 ev5_spec_name(&session->sampling.specs[index]).text);
}

static int run(struct replay *replay)
{
	struct ev5_session *session = &replay->session;

	if (!(session->device.info.flags & EV5PROF_INFO_MANUAL_FEED))
		return ev5_fail("a replay needs the module loaded with feed=manual");
	ev5_profile_set_text(&session->profile, EV5_FACT_COMMAND,
			     ev5_words("ev5prof emu replay %s", replay->trace->lines.name).text);
	ev5_profile_set_text(&session->profile, EV5_FACT_TARGET, "a trace");
	if (ev5_session_start(session) || feed_all(replay))
		return -1;
	ev5_session_stop(session);
	remark(replay);
	return ev5_session_finish(session) ?: ev5_writer_publish(session->writer);
}

int ev5_replay(struct ev5_trace *trace, const struct ev5_sampling *sampling,
	       struct ev5_account *totals)
{
	struct replay *replay = ev5_alloc(1, sizeof(*replay));
	int err;

	replay->trace = trace;
	replay->cpu = choose_cpu();
	err = ev5_session_open(&replay->session, sampling) ?: run(replay);
	*totals = replay->session.totals;
	err = ev5_session_close(&replay->session) ?: err;
	free(replay);
	return err;
}
