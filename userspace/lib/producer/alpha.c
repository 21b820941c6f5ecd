// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <sys/utsname.h>
#include <time.h>

#include "model/interval.h"
#include "producer/alpha.h"
#include "producer/fed_chip.h"

/* Between two looks at what else the session has to do. */
#define INSTRUCTIONS_AT_ONCE	(1U << 20)
#define DEFAULT_DEPTH		127
#define MAX_DEPTH		1024
#define BANK_REGISTERS		32

#define ALPHA_OF(pointer, member)	((struct alpha *)((char *)(pointer) - offsetof(struct alpha, member)))

struct alpha {
	struct ev5_producer producer;
	struct alpha_machine *machine;
	struct ev5_fed_chip chip;
	struct alpha_counter counter;
	/* For each of the machine's watches. The first are the sources', and then come those of the module's other clients. */
	unsigned int counters[EV5PROF_COUNTERS];
	u64 fed[EV5PROF_EV5_EVENTS];
	u32 cycle_ps;
	union {
		struct ev5prof_sample sample;
		/* Its frames and its two parts. */
		u64 room[sizeof(struct ev5prof_sample) / sizeof(u64) + MAX_DEPTH + ALPHA_REGISTERS + 2];
	};
};

static u64 now_ns(const struct alpha *alpha)
{
	return ev5_cycles_to_ns(alpha_now(&alpha->machine->core), alpha->cycle_ps);
}

static __u64 *add_part(__u64 *at, enum ev5prof_part_type type, const u64 *words, u32 length)
{
	*(struct ev5prof_part *)at = (struct ev5prof_part){ type, length };
	memcpy(at + 1, words, length * sizeof(u64));
	return at + 1 + length;
}

static __u64 *add_callers(struct alpha *alpha, __u64 *end)
{
	const struct alpha_calls *calls = &alpha->machine->process.calls;
	size_t depth = ev5_min(calls->count, alpha->producer.config.max_depth - 1);

	alpha->sample.user_depth = depth;
	alpha->sample.flags |= calls->is_cut || depth < calls->count ? EV5PROF_SAMPLE_USER_CUT : 0;
	for (size_t i = 1; i <= depth; i++)
		*end++ = calls->at[calls->count - i].return_address;
	return end;
}

static __u64 *add_registers(struct alpha *alpha, __u64 *end)
{
	const u64 *registers = alpha->machine->process.cpu.registers;

	end = add_part(end, EV5PROF_PART_REGISTERS, registers, BANK_REGISTERS + 1);
	end[-1] = alpha->sample.pc;
	return add_part(end, EV5PROF_PART_FP_REGISTERS, registers + ALPHA_F0, BANK_REGISTERS);
}

static void give_sample(struct ev5_fed_chip *chip, size_t index, u64 events)
{
	struct alpha *alpha = ALPHA_OF(chip, chip);
	struct ev5prof_sample *sample = &alpha->sample;
	u32 flags = alpha->producer.config.flags;
	__u64 *end = sample->frames;

	*sample = (struct ev5prof_sample){
		{ .type = EV5PROF_RECORD_SAMPLE, .time = now_ns(alpha) }, alpha->machine->site->pc, events, ALPHA_PID, ALPHA_PID,
		chip->specs[index].source, EV5PROF_MODE_USER, EV5PROF_SAMPLE_MODELLED,
	};
	if (flags & EV5_STACK_FLAGS)
		end = add_callers(alpha, end);
	if (flags & EV5_VALUES_FLAGS)
		end = add_registers(alpha, end);
	sample->header.size = (char *)end - (char *)sample;
	alpha->producer.consumer->records(alpha->producer.consumer, &(struct ev5_batch){ sample, end, UINT64_MAX });
}

static void plan_watches(struct alpha *alpha)
{
	for (size_t i = 0; i < alpha->machine->watch_count; i++) {
		struct alpha_watch *watch = &alpha->machine->watches[i];

		watch->due = alpha->fed[watch->event] + ev5_fed_chip_headroom(&alpha->chip, alpha->counters[i]);
	}
}

/* Events go to the chip only when they make a sample, so all of those since the last seem to be of one instruction. */
static int feed(struct alpha *alpha, bool all)
{
	const struct alpha_machine *machine = alpha->machine;

	for (const struct alpha_watch *watch = machine->watches; watch < machine->watches + machine->watch_count; watch++) {
		u64 count = watch->seen - alpha->fed[watch->event];

		if (!count || (!all && watch->seen < watch->due))
			continue;
		alpha->fed[watch->event] = watch->seen;
		if (ev5_fed_chip_feed(&alpha->chip, watch->event, count, machine->site->pc))
			return -1;
	}
	plan_watches(alpha);
	return 0;
}

static void give_exact(struct alpha *alpha, struct ev5_exact exact)
{
	if (exact.count)
		alpha->producer.consumer->exact(alpha->producer.consumer, &exact);
}

static void give_site(struct alpha_counter *counter, const struct alpha_site *site)
{
	struct alpha *alpha = ALPHA_OF(counter, counter);

	give_exact(alpha, (struct ev5_exact){ ALPHA_PID, site->pc, EV5_EXECUTIONS, site->executions });
	give_exact(alpha, (struct ev5_exact){ ALPHA_PID, site->pc, EV5_CYCLES, site->cycles });
	for (size_t index = 0; index < alpha->chip.spec_count; index++)
		give_exact(alpha, (struct ev5_exact){ ALPHA_PID, site->pc, EV5_EVENTS, site->watched[index], index + 1 });
}

static void give_wait(struct alpha_counter *counter, u64 pc, u64 reason, u64 cycles)
{
	enum alpha_cause cause = alpha_cause_of(reason);

	give_exact(ALPHA_OF(counter, counter), (struct ev5_exact){
		ALPHA_PID, pc, cause == ALPHA_TARGET ? EV5_TARGET : EV5_WAIT, cycles, 0, alpha_blamed_for(reason),
		cause == ALPHA_TARGET ? NULL : alpha_cause_name(cause),
		cause >= ALPHA_OPERAND && cause <= ALPHA_WRITE_ORDER ? alpha_register_name(alpha_operand_of(reason)) : NULL,
	});
}

static void tell(struct alpha *alpha, struct ev5_change change)
{
	change.time = now_ns(alpha);
	change.pid = ALPHA_PID;
	change.tid = ALPHA_PID;
	alpha->producer.consumer->change(alpha->producer.consumer, &change);
}

/* The counts of code that is replaced must be placed while it is still known. */
static void tell_new_code(struct alpha *alpha)
{
	ev5_each(area, &alpha->machine->process.memory.areas) {
		if (area->is_known || !(area->protection & PROT_EXEC))
			continue;
		area->is_known = true;
		if (alpha_has_run_in(alpha->machine, area->start, area->end))
			alpha_take_counts(alpha->machine, &alpha->counter);
		tell(alpha, (struct ev5_change){
			.kind = EV5_CHANGE_MAP, .start = area->start, .size = area->end - area->start, .offset = area->offset,
			.inode = area->file ? area->file->inode : 0, .name = area->file ? area->file->path : "//anon",
		});
	}
}

static int give(struct ev5_producer *producer, bool all)
{
	struct alpha *alpha = (struct alpha *)producer;
	enum alpha_stop stop;

	if (!producer->running)
		return EV5_EXHAUSTED;
	stop = alpha_run(alpha->machine, INSTRUCTIONS_AT_ONCE);
	if (stop == ALPHA_REMAPPED)
		tell_new_code(alpha);
	return feed(alpha, stop == ALPHA_ENDED) ?: stop == ALPHA_ENDED ? EV5_EXHAUSTED : EV5_MORE_SOON;
}

static int give_accounts(struct ev5_producer *producer)
{
	struct alpha *alpha = (struct alpha *)producer;
	struct ev5_account account;

	for (size_t index = 0; index < alpha->chip.spec_count; index++) {
		if (ev5_fed_chip_account(&alpha->chip, index, &account))
			return -1;
		producer->consumer->account(producer->consumer, &account);
	}
	return 0;
}

static int start(struct ev5_producer *producer)
{
	struct alpha *alpha = (struct alpha *)producer;

	tell(alpha, (struct ev5_change){ .kind = EV5_CHANGE_EXEC, .name = basename(alpha->machine->process.path) });
	tell_new_code(alpha);
	return 0;
}

static void stop(struct ev5_producer *producer)
{
	struct alpha *alpha = (struct alpha *)producer;
	const struct alpha_process *process = &alpha->machine->process;
	bool ended_itself = process->has_ended && !process->failure && !process->killed_by;

	alpha_take_counts(alpha->machine, &alpha->counter);
	ev5_profile_set_number(&producer->head, EV5_FACT_DURATION, now_ns(alpha));
	ev5_profile_set_number(&producer->head, EV5_FACT_CPU_TIME, now_ns(alpha));
	ev5_profile_set_number(&producer->head, EV5_FACT_ENDING, ended_itself ? EV5_ENDED_ITSELF : EV5_ENDED_EARLY);
	if (ended_itself)
		ev5_profile_set_number(&producer->head, EV5_FACT_EXIT_STATUS, process->status);
	if (process->failure)
		ev5_profile_note(&producer->head, "the program was stopped %s", process->failure);
}

static void close_alpha(struct ev5_producer *producer)
{
	ev5_fed_chip_close(&((struct alpha *)producer)->chip);
	free(producer);
}

static struct ev5_binary *open_mapped(struct ev5_producer *producer, const struct ev5_change *map, const char *path, u32 relative)
{
	const struct alpha_area *area = alpha_area_at(&((struct alpha *)producer)->machine->process.memory, map->start);

	return area && area->file ? ev5_binary_open_fd(fcntl(area->file->fd, F_DUPFD_CLOEXEC, 0), path) : NULL;
}

static void add_watch(struct alpha *alpha, unsigned int counter)
{
	alpha->counters[alpha->machine->watch_count] = counter;
	alpha->machine->watches[alpha->machine->watch_count++].event = pmctr_selected(&alpha->chip.pmctr, counter);
}

static void add_source(struct alpha *alpha, size_t index)
{
	const struct ev5prof_interval *granted = &alpha->chip.granted[index];
	const struct ev5_spec *spec = &alpha->chip.specs[index];
	struct ev5_producer *producer = &alpha->producer;

	producer->running |= 1U << index;
	producer->index_of[spec->source] = index;
	producer->events[index] = granted->events;
	ev5_profile_add(&producer->head, EV5_SOURCES, &(struct ev5_source){
		ev5_text_id(&producer->head, ev5_spec_name(spec).text),
		ev5_text_id(&producer->head, ev5_event_name(&(struct ev5prof_event){ EV5PROF_EVENT_EV5, 0, ev5_spec_on_chip(spec) }).text),
		spec->source,
		EV5PROF_SOURCE_SUPPORTED | EV5_SOURCE_MODELLED | (ev5_spec_is_time(spec) ? EV5PROF_SOURCE_TIME_UNIT : 0) |
		(alpha->chip.has_jitter[index] ? EV5PROF_SOURCE_JITTER : 0),
		0, spec->has_interval, spec->interval, granted->event_count, granted->ticks, granted->interval,
	});
	if (spec->has_interval && ev5_grant_is_far_off(spec->interval, granted->interval))
		ev5_producer_note(producer, "%s is granted %s, which is more than 10%% off the request", ev5_spec_name(spec).text,
				  ev5_interval_words(granted->interval, ev5_spec_is_time(spec)).text);
	add_watch(alpha, ev5_source_counter(spec->source));
}

static void add_sources(struct alpha *alpha)
{
	unsigned int own = 0;

	for (size_t index = 0; index < alpha->chip.spec_count; index++) {
		add_source(alpha, index);
		own |= 1U << alpha->counters[index];
	}
	for (unsigned int counter = 0; counter < EV5PROF_COUNTERS; counter++)
		if (alpha->chip.periods[counter].reload && !(own & 1U << counter))
			add_watch(alpha, counter);
	plan_watches(alpha);
}

static void describe_machine(struct alpha *alpha)
{
	struct ev5_profile *head = &alpha->producer.head;
	struct utsname system = {};

	uname(&system);
	ev5_profile_set_number(head, EV5_FACT_DATE, time(NULL));
	ev5_profile_set_text(head, EV5_FACT_HOST, system.nodename);
	ev5_profile_set_text(head, EV5_FACT_KERNEL, "modelled alpha");
	ev5_profile_set_text(head, EV5_FACT_TARGET, "an Alpha program");
	ev5_profile_set_number(head, EV5_FACT_BACKEND, EV5PROF_BACKEND_EMU);
	ev5_profile_set_number(head, EV5_FACT_CYCLE_PS, alpha->cycle_ps);
	ev5_profile_set_number(head, EV5_FACT_CONFIG_FLAGS, alpha->producer.config.flags);
}

int ev5_alpha_open(struct ev5_producer **producer, const struct ev5_sampling *sampling, struct alpha_machine *machine, bool feeds_module)
{
	static const struct ev5_producer_ops ops = { .start = start, give, give_accounts, .stop = stop, .close = close_alpha };
	static const struct ev5_lookups lookups = { .open_mapped = open_mapped };
	u32 flags = EV5PROF_CONFIG_NO_KERNEL | (sampling->config.flags & EV5_STACK_FLAGS ? EV5PROF_CONFIG_USER_FRAMES : 0) |
		    (sampling->config.flags & EV5PROF_CONFIG_USER_VALUES);
	struct alpha *alpha = ev5_alloc(1, sizeof(*alpha));

	*producer = &alpha->producer;
	alpha->producer = (struct ev5_producer){
		&ops, &lookups, .say = sampling->say, &ev5_alpha, { flags, sampling->config.max_depth ?: DEFAULT_DEPTH },
		.source_count = sampling->spec_count, .has_true_chains = true, .follows_all = true, .is_past = true, .has_other_clock = true,
	};
	alpha->machine = machine;
	alpha->counter = (struct alpha_counter){ give_site, give_wait };
	alpha->cycle_ps = ev5_cycle_ps(ALPHA_CLOCK_MHZ);
	alpha->chip = (struct ev5_fed_chip){ .take = give_sample, .is_module = feeds_module, .device.fd = -1 };
	ev5_profile_init(&alpha->producer.head);
	if (alpha->producer.config.max_depth > MAX_DEPTH)
		return ev5_misuse("a stack can have at most %d frames", MAX_DEPTH);
	if (ev5_fed_chip_start(&alpha->chip, sampling, alpha->cycle_ps))
		return -1;
	describe_machine(alpha);
	add_sources(alpha);
	return 0;
}
