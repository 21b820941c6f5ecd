// SPDX-License-Identifier: LGPL-2.1-or-later
/* Feeds a trace through the module's emulator. */
#include "producer/client.h"
#include "producer/trace.h"

/* Their samples fill less than a default ring, even as entries that spill. */
#define INTERRUPTS_PER_CALL	4096

struct replay {
	struct ev5_client client;
	struct ev5_trace *trace;
	u32 cpu;
	struct ev5prof_emu_batch batches[EV5PROF_FEED_MAX_BATCHES];
};

static int feed(struct replay *replay, u32 length)
{
	struct ev5prof_emu_feed feed = {
		.cpu = replay->cpu,
		.batches = (uintptr_t)replay->batches,
		.length = length,
		.max_interrupts = INTERRUPTS_PER_CALL,
	};

	while (feed.next < length) {
		if (ev5_device_emu_feed(&replay->client.device, &feed))
			return -1;
		ev5_client_give(&replay->client.producer, false);
	}
	return 0;
}

static int give(struct ev5_producer *producer, bool all)
{
	struct replay *replay = (struct replay *)producer;
	u32 length = 0;
	int result = 1;

	if (all)
		return ev5_client_give(producer, all);
	while (length < EV5PROF_FEED_MAX_BATCHES && (result = ev5_trace_next(replay->trace, &replay->batches[length])) > 0)
		length++;
	if (!result && !replay->trace->begun)
		return ev5_fail("%s has no events: a line is PC MODE EVENT COUNT", replay->trace->lines.name);
	return result < 0 || feed(replay, length) ? -1 : result ? EV5_MORE_SOON : EV5_EXHAUSTED;
}

static void stop(struct ev5_producer *producer)
{
	struct replay *replay = (struct replay *)producer;
	const struct ev5_sampling *sampling = &replay->client.sampling;

	ev5_client_stop(producer);
	if (replay->trace->ambiguous)
		ev5_producer_note_as(producer, EV5_UNMARKED_PCS, "PCs without 0x were read as hexadecimal");
	for (size_t index = 0; index < sampling->spec_count; index++)
		if (!replay->client.taken[index])
			ev5_producer_note_as(producer, EV5_SHORT_TRACE, "the trace has less than one interval of %s",
					     ev5_spec_name(&sampling->specs[index]).text);
}

int ev5_replay_open(struct ev5_producer **producer, const struct ev5_sampling *sampling, struct ev5_trace *trace)
{
	static const struct ev5_producer_ops ops = {
		.start = ev5_client_start, .give = give, .give_accounts = ev5_client_give_accounts, .stop = stop,
		.close = ev5_client_close,
	};
	struct replay *replay = ev5_alloc(1, sizeof(*replay));

	*producer = &replay->client.producer;
	(*producer)->ops = &ops;
	replay->trace = trace;
	replay->cpu = ev5_device_first_cpu();
	if (ev5_client_open(&replay->client, sampling))
		return -1;
	ev5_profile_set_text(&(*producer)->head, EV5_FACT_TARGET, "a trace");
	return (*producer)->is_fed ? 0 : ev5_fail("a replay needs the module loaded with feed=manual");
}
