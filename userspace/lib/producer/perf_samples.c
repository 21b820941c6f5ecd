// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns perf's samples into the ABI's. The layouts are those of linux/perf_event.h. */
#include "producer/perf_reader.h"

#define CONTEXT_USER_DEFERRED	((u64)-640)
#define BRANCH_HW_INDEX		(1U << 17)
#define BRANCH_COUNTERS		(1U << 19)
#define SAMPLE_WEIGHT_STRUCT	(1U << 24)
#define REGS_ABI_SIMD		(1U << 2)
#define DEFAULT_MAX_STACK	127
/* A generation of deferrals ends at this size. */
#define MAX_DEFERRED_BYTES	(8U << 20)
#define DEFERRAL_OVERHEAD	128
#define WORD			sizeof(u64)

struct sample {
	struct ev5_perf_moment moment;
	bool in_user_mode;
	/* It is of a virtual machine or a hypervisor, whose addresses would get wrong names. */
	bool is_foreign;
	u64 pc;
	u64 period;
	struct ev5_cursor counts;
	/* The two parts of its chain; each begins with that mode's PC. */
	struct ev5_cursor kernel;
	struct ev5_cursor user;
	bool is_deferred;
	u64 cookie;
	u64 abi;
	struct ev5_cursor registers;
	struct ev5_cursor stack;
	u64 cgroup;
};

/* The samples that wait for a user stack, as perf's records; or that stack. */
struct deferral {
	bool has_chain;
	struct ev5_bytes bytes;
};

static inline u64 take_if(struct ev5_cursor *body, u64 is_there)
{
	return is_there ? ev5_take_word(body) : 0;
}

static u64 word_at(struct ev5_cursor words, size_t index)
{
	ev5_take(&words, index, WORD);
	return ev5_take_word(&words);
}

/* Without times, the order in the file is the order of events. */
static u64 time_of(struct ev5_perf_reader *reader, u64 type, u64 told)
{
	u64 time = type & PERF_SAMPLE_TIME ? ev5_min(told, INT64_MAX) : reader->newest + 1;

	reader->newest = ev5_max(reader->newest, time);
	if (time && time < reader->forced_until) {
		ev5_profile_note(&reader->producer.head, "its records are too far out of order to be sorted, so code that was replaced may have another's name");
		reader->forced_until = 0;
	}
	return time;
}

static u16 cpu_of(u64 type, u64 word)
{
	return type & PERF_SAMPLE_CPU && (u32)word < EV5_MAX_CPUS ? (u32)word : EV5PROF_NO_CPU;
}

/* Events may differ in what their samples have, but not in where the id is. */
static struct ev5_perf_event *event_of_sample(struct ev5_perf_reader *reader, struct ev5_cursor body)
{
	u64 type = reader->events.at->attr.sample_type;
	u64 before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

	if (reader->events.count == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return reader->events.at;
	return ev5_perf_event_of(reader, word_at(body, type & PERF_SAMPLE_IDENTIFIER ? 0 : __builtin_popcountll(type & before)));
}

struct ev5_perf_moment ev5_perf_take_moment(struct ev5_perf_reader *reader, struct ev5_cursor *body)
{
	const u64 fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
			   PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	struct ev5_perf_moment moment = { reader->events.at };
	struct ev5_cursor end = *body;
	u64 type, id;

	/* What perf makes up itself has no id, and is laid out as for the first event. */
	if (moment.event->attr.sample_type & PERF_SAMPLE_IDENTIFIER && ev5_left(end) >= WORD)
		moment.event = ev5_perf_event_of(reader, word_at((struct ev5_cursor){ end.end - WORD, end.end }, 0)) ?: moment.event;
	type = moment.event->attr.sample_id_all ? moment.event->attr.sample_type & fields : 0;
	*body = ev5_take(&end, ev5_left(end) - WORD * __builtin_popcountll(type), 1);
	take_if(&end, type & PERF_SAMPLE_TID);
	moment.time = time_of(reader, type, take_if(&end, type & PERF_SAMPLE_TIME));
	id = take_if(&end, type & PERF_SAMPLE_ID);
	take_if(&end, type & PERF_SAMPLE_STREAM_ID);
	moment.cpu = cpu_of(type, take_if(&end, type & PERF_SAMPLE_CPU));
	moment.event = id ? ev5_perf_event_of(reader, id) ?: moment.event : moment.event;
	return moment;
}

static size_t count_words(u64 format)
{
	return 1 + !!(format & PERF_FORMAT_ID) + !!(format & EV5_PERF_FORMAT_LOST);
}

/* Gives a group's counts, each of count_words(). A single event's says nothing that its period does not. */
static struct ev5_cursor take_counts(struct ev5_cursor *body, u64 format)
{
	u64 times = __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	u64 members = take_if(body, format & PERF_FORMAT_GROUP);

	ev5_take(body, times + (format & PERF_FORMAT_GROUP ? 0 : count_words(format)), WORD);
	return ev5_take(body, members, count_words(format) * WORD);
}

static void take_chain(struct sample *sample, struct ev5_cursor chain)
{
	struct ev5_cursor *part = sample->in_user_mode ? &sample->user : &sample->kernel;

	*part = (struct ev5_cursor){ chain.next, chain.next };
	while (ev5_left(chain)) {
		u64 address = ev5_take_word(&chain);

		if (address < (u64)PERF_CONTEXT_MAX) {
			if (part)
				part->end = chain.next;
			continue;
		}
		part = address == (u64)PERF_CONTEXT_KERNEL ? &sample->kernel :
		       address == (u64)PERF_CONTEXT_USER ? &sample->user : NULL;
		if (part)
			*part = (struct ev5_cursor){ chain.next, chain.next };
		if (address == CONTEXT_USER_DEFERRED) {
			sample->is_deferred = true;
			sample->cookie = ev5_take_word(&chain);
		}
	}
}

static void skip_branches(struct ev5_cursor *body, u64 type)
{
	u64 count = ev5_take_word(body);

	take_if(body, type & BRANCH_HW_INDEX);
	ev5_take(body, count, (type & BRANCH_COUNTERS ? 4 : 3) * WORD);
}

static void take_registers(struct sample *sample, struct ev5_cursor *body, u64 mask)
{
	struct ev5_cursor shape;

	sample->abi = ev5_take_word(body);
	sample->registers = ev5_take(body, sample->abi ? __builtin_popcountll(mask) : 0, WORD);
	if (!(sample->abi & REGS_ABI_SIMD))
		return;
	/* The number and the words of vectors, and of predicates. */
	shape = ev5_take(body, 4, WORD);
	ev5_take(body, word_at(shape, 0) * word_at(shape, 1) + word_at(shape, 2) * word_at(shape, 3), WORD);
}

/* The room for the copy is followed by how much of it was filled. */
static void take_stack(struct sample *sample, struct ev5_cursor *body)
{
	struct ev5_cursor room = ev5_take(body, ev5_take_word(body), 1);
	u64 filled = take_if(body, ev5_left(room));

	sample->stack = ev5_take(&room, ev5_min(filled, ev5_left(room)) / WORD, WORD);
}

/* The cgroup comes after many fields that are of no use here. */
static u64 take_cgroup(struct ev5_cursor *body, const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	take_if(body, type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
	take_if(body, type & PERF_SAMPLE_DATA_SRC);
	take_if(body, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(&(struct sample){}, body, attr->sample_regs_intr);
	take_if(body, type & PERF_SAMPLE_PHYS_ADDR);
	return ev5_take_word(body);
}

static bool parse(struct ev5_perf_reader *reader, struct ev5_cursor body, u16 misc, struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->moment.event->attr;
	u64 type = attr->sample_type, ids;

	sample->in_user_mode = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	sample->is_foreign = !sample->in_user_mode && (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL;
	take_if(&body, type & PERF_SAMPLE_IDENTIFIER);
	sample->pc = take_if(&body, type & PERF_SAMPLE_IP);
	ids = type & PERF_SAMPLE_TID ? ev5_take_word(&body) : UINT64_MAX;
	sample->moment.pid = ids;
	sample->moment.tid = ids >> 32;
	sample->moment.time = time_of(reader, type, take_if(&body, type & PERF_SAMPLE_TIME));
	take_if(&body, type & PERF_SAMPLE_ADDR);
	take_if(&body, type & PERF_SAMPLE_ID);
	take_if(&body, type & PERF_SAMPLE_STREAM_ID);
	sample->moment.cpu = cpu_of(type, take_if(&body, type & PERF_SAMPLE_CPU));
	sample->period = take_if(&body, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		sample->counts = take_counts(&body, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		take_chain(sample, ev5_take(&body, ev5_take_word(&body), WORD));
	if (type & PERF_SAMPLE_RAW)
		ev5_take(&body, ev5_take_fixed(&body, sizeof(u32)), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		take_registers(sample, &body, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(sample, &body);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = take_cgroup(&body, attr);
	return !body.bad;
}

struct ev5_account *ev5_perf_account(struct ev5_perf_reader *reader, u16 cpu, u32 row)
{
	size_t place = (size_t)(u16)(cpu + 1) * EV5PROF_COUNTERS + row - 1;

	ev5_reserve(&reader->accounts, place + 1);
	reader->accounts.count = reader->accounts.capacity;
	reader->accounts.at[place].source = row;
	reader->accounts.at[place].cpu = cpu;
	return &reader->accounts.at[place];
}

/* A user register, by its place in a sample of ours. Zero if perf has not taken it. */
static u64 user_register(const struct ev5_arch *arch, const struct sample *sample, size_t place)
{
	u64 mask = sample->moment.event->attr.sample_regs_user, bit = 1ULL << arch->perf_numbers[place];

	return mask & bit ? word_at(sample->registers, __builtin_popcountll(mask & (bit - 1))) : 0;
}

/* Each of these appends to the record whose end is at @next, and returns its new end. */
static u64 *put_words(u64 *next, struct ev5_cursor words, size_t limit)
{
	size_t count = ev5_min(ev5_left(words) / WORD, limit);

	return words.next ? mempcpy(next, words.next, count * WORD) : next;
}

static u64 *put_part(u64 *next, enum ev5prof_part_type type, size_t length)
{
	return mempcpy(next, &(struct ev5prof_part){ type, length }, WORD);
}

static u64 *put_copy(u64 *next, struct ev5prof_sample *made, const struct ev5_producer *producer, const struct sample *sample)
{
	const struct ev5_arch *arch = producer->arch;
	u64 pc = user_register(arch, sample, arch->sampled - 1);

	if (!sample->abi || !ev5_left(sample->stack)) {
		made->flags |= sample->in_user_mode || sample->abi || ev5_left(sample->user) ? EV5PROF_SAMPLE_USER_CUT : 0;
		return next;
	}
	if (!sample->in_user_mode) {
		*next++ = pc;
		made->user_depth = 1;
	} else if (pc != sample->pc) {
		next = put_part(next, EV5PROF_PART_LATER_PC, 1);
		*next++ = pc;
	}
	made->flags |= sample->abi & PERF_SAMPLE_REGS_ABI_32 ? EV5PROF_SAMPLE_32BIT : 0;
	made->flags |= ev5_left(sample->stack) >= sample->moment.event->attr.sample_stack_user ? EV5PROF_SAMPLE_USER_CUT : 0;
	next = put_part(next, EV5PROF_PART_USER_REGISTERS, arch->sampled);
	for (size_t place = 0; place < arch->sampled; place++)
		*next++ = user_register(arch, sample, place);
	return put_words(put_part(next, EV5PROF_PART_USER_STACK, ev5_left(sample->stack) / WORD), sample->stack, SIZE_MAX);
}

static u64 *put_user_chain(u64 *next, struct ev5prof_sample *made, const struct ev5_producer *producer,
			   const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->moment.event->attr;
	size_t frames = (ev5_left(sample->kernel) + ev5_left(sample->user)) / WORD;
	struct ev5_cursor callers = sample->user;
	u64 pc = take_if(&callers, sample->in_user_mode), *first = next;

	next = put_words(next, callers, producer->config.max_depth);
	made->user_depth = next - first;
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) || attr->exclude_callchain_user || sample->is_deferred ||
	    (ev5_left(sample->user) && frames >= ev5_min(attr->sample_max_stack ?: DEFAULT_MAX_STACK, producer->config.max_depth)))
		made->flags |= EV5PROF_SAMPLE_USER_CUT;
	if (pc && pc != sample->pc) {
		next = put_part(next, EV5PROF_PART_LATER_PC, 1);
		*next++ = pc;
	}
	if (sample->abi && producer->arch->abi.has_link_register) {
		next = put_part(next, EV5PROF_PART_LINK, 1);
		*next++ = user_register(producer->arch, sample, producer->arch->abi.return_address) & producer->arch->code_mask;
	}
	return next;
}

static u64 *put_stacks(struct ev5prof_sample *made, const struct ev5_producer *producer, const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->moment.event->attr;
	struct ev5_cursor callers = sample->in_user_mode ? (struct ev5_cursor){} : sample->kernel;
	size_t limit = ev5_min(attr->sample_max_stack ?: DEFAULT_MAX_STACK, producer->config.max_depth);
	u64 *next;

	if (ev5_left(callers) / WORD >= limit || (!sample->in_user_mode && !ev5_left(callers)))
		made->flags |= EV5PROF_SAMPLE_KERNEL_CUT;
	ev5_take_word(&callers);
	next = put_words(made->frames, callers, producer->config.max_depth);
	made->kernel_depth = next - made->frames;
	/* The resolver looks whether there is a system call where the task left user mode. */
	made->flags |= sample->in_user_mode ? 0 : EV5PROF_SAMPLE_SYSCALL;
	return producer->config.stack_bytes ? put_copy(next, made, producer, sample) : put_user_chain(next, made, producer, sample);
}

static void add_sample(struct ev5_perf_reader *reader, const struct sample *sample, struct ev5_perf_event *event, u64 events)
{
	const struct ev5_perf_moment *moment = &sample->moment;
	const struct ev5_producer *producer = &reader->producer;
	size_t most = ev5_left(sample->kernel) + ev5_left(sample->user) + ev5_left(sample->stack) + (EV5_MAX_REGISTERS + 24) * WORD;
	struct ev5prof_sample *made;

	if (!event->row) {
		event->left_out++;
		return;
	}
	made = ev5_bytes_room(&reader->backlog.records, most);
	*made = (struct ev5prof_sample){
		{ sizeof(*made), EV5PROF_RECORD_SAMPLE, moment->cpu, moment->time }, sample->is_foreign ? 0 : sample->pc,
		events ?: producer->events[event->row - 1], moment->pid, moment->tid, event->row - 1,
		sample->in_user_mode ? EV5PROF_MODE_USER : EV5PROF_MODE_KERNEL,
		moment->tid || sample->in_user_mode ? 0 : EV5PROF_SAMPLE_IDLE,
	};
	if (producer->config.flags & EV5_STACK_FLAGS && !sample->is_foreign)
		made->header.size = (char *)put_stacks(made, producer, sample) - (char *)made;
	if (sample->cgroup) {
		*put_part((void *)made + made->header.size, EV5PROF_PART_CGROUP, 1) = sample->cgroup;
		made->header.size += 2 * WORD;
	}
	reader->backlog.records.count += made->header.size;
	reader->first_time = ev5_min(reader->first_time, moment->time);
	reader->last_time = ev5_max(reader->last_time, moment->time);
	ev5_perf_account(reader, moment->cpu, event->row)->kept++;
}

/* Each member of a group gets a sample that weighs what it has counted since the last. */
static void add_group(struct ev5_perf_reader *reader, const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->moment.event->attr;
	struct ev5_cursor counts = sample->counts;

	while (ev5_left(counts)) {
		struct ev5_cursor member = ev5_take(&counts, count_words(attr->read_format), WORD);
		u64 count = word_at(member, 0), id = word_at(member, 1), *before;
		struct ev5_perf_event *event = ev5_perf_event_of(reader, id);

		if (!event || count == UINT64_MAX)
			continue;
		before = ev5_map_at(&reader->counts, id, attr->inherit ? sample->moment.tid : 0);
		*before = *before ?: 1;
		if (count >= *before)
			add_sample(reader, sample, event, count + 1 - *before);
		*before = count + 1;
	}
}

static void add_samples(struct ev5_perf_reader *reader, const struct sample *sample)
{
	if (ev5_left(sample->counts) && sample->moment.event->attr.read_format & PERF_FORMAT_ID)
		add_group(reader, sample);
	else
		add_sample(reader, sample, sample->moment.event, sample->period);
}

static struct deferral *deferral_of(struct ev5_perf_reader *reader, u64 cookie)
{
	struct ev5_perf_deferrals *young = &reader->deferrals[0];
	u64 known = ev5_map_get(&reader->deferrals[1].by_cookie, cookie, 0);
	u64 *slot = known ? &known : ev5_map_at(&young->by_cookie, cookie, 0);

	*slot = *slot ?: (uintptr_t)ev5_alloc(1, sizeof(struct deferral));
	return (void *)*slot;
}

static void hold(struct ev5_perf_reader *reader, struct deferral *deferral, const void *bytes, size_t size)
{
	ev5_bytes_add(&deferral->bytes, bytes, size);
	reader->deferrals[0].bytes += size + DEFERRAL_OVERHEAD;
	if (reader->deferrals[0].bytes > MAX_DEFERRED_BYTES)
		ev5_perf_age_deferrals(reader, true);
}

/* Adds the samples that have waited, with @chain as their user stack if there is one. */
static void release(struct ev5_perf_reader *reader, struct deferral *deferral, const struct ev5_cursor *chain)
{
	for (size_t at = 0; !deferral->has_chain && at < deferral->bytes.count;) {
		const u8 *record = deferral->bytes.at + at;
		struct perf_event_header header;
		struct sample sample = {};
		struct ev5_cursor body;

		memcpy(&header, record, sizeof(header));
		body = (struct ev5_cursor){ record + sizeof(header), record + header.size };
		sample.moment.event = event_of_sample(reader, body);
		parse(reader, body, header.misc, &sample);
		sample.user = chain ? *chain : sample.user;
		sample.is_deferred = !chain;
		add_samples(reader, &sample);
		at += header.size;
	}
	deferral->bytes.count = 0;
}

void ev5_perf_age_deferrals(struct ev5_perf_reader *reader, bool give)
{
	struct ev5_perf_deferrals *old = &reader->deferrals[1];

	ev5_each_slot(slot, &old->by_cookie)
		if (slot->value && give)
			release(reader, (void *)slot->value, NULL);
	ev5_each_slot(slot, &old->by_cookie) {
		if (slot->value)
			free(((struct deferral *)slot->value)->bytes.at);
		free((void *)slot->value);
	}
	ev5_map_free(&old->by_cookie);
	*old = reader->deferrals[0];
	reader->deferrals[0] = (struct ev5_perf_deferrals){};
}

bool ev5_perf_take_deferred_chain(struct ev5_perf_reader *reader, struct ev5_perf_item *item)
{
	struct deferral *deferral = deferral_of(reader, ev5_take_word(&item->body));
	struct ev5_cursor chain = ev5_take(&item->body, ev5_take_word(&item->body), WORD);

	if (chain.bad)
		return false;
	release(reader, deferral, &chain);
	/* Some of its samples may be in another CPU's ring, and so come later. */
	deferral->has_chain = true;
	hold(reader, deferral, chain.next, ev5_left(chain));
	return true;
}

bool ev5_perf_take_sample(struct ev5_perf_reader *reader, const struct ev5_perf_item *item)
{
	struct sample sample = { { event_of_sample(reader, item->body) } };
	struct deferral *deferral;

	if (!sample.moment.event || !parse(reader, item->body, item->header.misc, &sample))
		return false;
	deferral = sample.is_deferred ? deferral_of(reader, sample.cookie) : NULL;
	if (deferral && !deferral->has_chain) {
		hold(reader, deferral, item->body.next - sizeof(item->header), item->header.size);
		return true;
	}
	if (deferral && deferral->bytes.count)
		sample.user = (struct ev5_cursor){ deferral->bytes.at, deferral->bytes.at + deferral->bytes.count };
	sample.is_deferred = false;
	add_samples(reader, &sample);
	return true;
}
