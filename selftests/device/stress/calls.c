// SPDX-License-Identifier: GPL-2.0-only
/* Random ioctls. Each starts from a likely argument, and some are then damaged. */
#include "stress.h"

#define MAX_ITEMS	8

struct request {
	union {
		struct ev5prof_info info;
		struct ev5prof_query query;
		struct ev5prof_set set;
		struct ev5prof_start start;
		struct ev5prof_stop stop;
		struct ev5prof_config config;
		struct ev5prof_target target;
		struct ev5prof_account account;
		struct ev5prof_pause pause;
		struct ev5prof_drain drain;
		struct ev5prof_ranges ranges;
		struct ev5prof_rules rules;
		struct ev5prof_waits waits;
		struct ev5prof_emu_state state;
		struct ev5prof_emu_rate rate;
		struct ev5prof_emu_feed feed;
	};
	/* What the argument points at. */
	union {
		struct ev5prof_range range[MAX_ITEMS];
		struct ev5prof_emu_batch batch[MAX_ITEMS];
		struct ev5prof_rule rule[MAX_ITEMS];
		struct ev5prof_area area[MAX_ITEMS];
	};
	__u64 cpus;
};

__u64 seen_layout;

static __u32 some_source(void)
{
	if (one_in(8))
		return below(EV5PROF_RAW2 + 1);
	return PICK(EV5PROF_TIME, EV5PROF_TIME, EV5PROF_TIME, EV5PROF_TOTAL_CYCLES, LOADS, LOADS,
		    EV5PROF_DCACHE_MISSES, EV5PROF_RAW1, EV5PROF_RAW2);
}

static __u32 some_ev5_event(void)
{
	return PICK(EV5PROF_EV_CYCLES, EV5PROF_EV_LOADS, EV5PROF_EV_DCACHE_MISSES,
		    1 + below(EV5PROF_EV5_EVENTS - 1));
}

static struct ev5prof_event some_event(__u32 source)
{
	const struct ev5prof_event events[] = {
		{ EV5PROF_EVENT_EV5, 0, some_ev5_event() },
		{ EV5PROF_EVENT_SOURCE, 0, some_source() },
		PERF(SOFTWARE, below(PERF_COUNT_SW_MAX)),
		PERF(HARDWARE, below(2)),
		{ EV5PROF_EVENT_PERF, below(10), below(32) },
	};

	return source < EV5PROF_RAW0 ? (struct ev5prof_event){} : events[below(LENGTH(events))];
}

static __u64 some_interval(void)
{
	return PICK(0, 1, below(100000), 100000, 1ULL << below(42));
}

static struct ev5prof_cpus some_cpus(struct request *request)
{
	request->cpus = 1 + below(3);
	if (one_in(3))
		return (struct ev5prof_cpus){ ADDRESS(&request->cpus), 1 + below(8) };
	return (struct ev5prof_cpus){};
}

/* Those near this one are its threads, its children and its rivals. */
static __u32 some_pid(void)
{
	return PICK(getpid(), getpid(), gettid(), getpid() + below(20), 1);
}

static void make_nothing(struct request *request)
{
}

static void make_query(struct request *request)
{
	request->query.source = some_source();
	request->query.event = some_event(request->query.source);
	if (one_in(4))
		request->query.uncovered = (struct ev5prof_cpus){ ADDRESS(output), 1 + below(64) };
}

static void make_set(struct request *request)
{
	request->set = (struct ev5prof_set){ some_source(), .interval = some_interval() };
}

static void make_start(struct request *request)
{
	struct ev5prof_start *start = &request->start;

	start->source = some_source();
	start->event = some_event(start->source);
	start->flags = below(16) & ~(one_in(4) ? 0 : EV5PROF_START_PERSISTENT);
	start->interval = start->flags & EV5PROF_START_INTERVAL ? some_interval() : 0;
	start->cpus = some_cpus(request);
}

static void make_stop(struct request *request)
{
	request->stop = (struct ev5prof_stop){ some_source(), one_in(4) };
}

static void make_config(struct request *request)
{
	const __u32 registers = EV5PROF_CONFIG_USER_STACK | EV5PROF_CONFIG_USER_VALUES |
				EV5PROF_CONFIG_KERNEL_VALUES;
	struct ev5prof_config *config = &request->config;

	config->flags = (below(256) & ~3U) | (one_in(4) ? EV5PROF_CONFIG_LAZY : 0);
	if (one_in(4))
		config->flags |= PICK(EV5PROF_CONFIG_NO_USER, EV5PROF_CONFIG_NO_KERNEL,
				      EV5PROF_CONFIG_RANGES_ONLY);
	if (config->flags & EV5PROF_CONFIG_TABLE) {
		config->flags &= ~registers;
		config->table_bytes = 4096 << below(5);
	}
	if (one_in(2))
		config->flags |= EV5PROF_CONFIG_USER_STACK | EV5PROF_CONFIG_USER_RULES;
	if (one_in(2))
		config->flags |= EV5PROF_CONFIG_FOLLOW;
	if (one_in(2) && !(config->flags & EV5PROF_CONFIG_TABLE))
		config->flags |= EV5PROF_CONFIG_WALL;
	config->max_depth = PICK(0, 1, 2, 8, 8, 32, 1024);
	config->ring_bytes = 4096 << below(6);
	config->watermark = PICK(0, 0, 1, below(config->ring_bytes));
	config->stack_bytes = 8 * PICK(1, 64, below(1024));
}

static void make_target(struct request *request)
{
	static int cgroup;

	cgroup = cgroup ?: open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC);
	request->target = (struct ev5prof_target){ 1 + below(3), 0, some_pid() };
	if (request->target.kind == EV5PROF_TARGET_PROCESS)
		request->target.flags = below(3);
	if (request->target.kind == EV5PROF_TARGET_CGROUP)
		request->target.id = cgroup;
}

static void make_account(struct request *request)
{
	request->account = (struct ev5prof_account){ some_source(), below(2) };
}

static void make_pause(struct request *request)
{
	request->pause.state = one_in(2) ? EV5PROF_SAMPLING : below(3);
}

static void make_drain(struct request *request)
{
	request->drain.buffer = ADDRESS(output);
	request->drain.bytes = PICK(OUTPUT_BYTES, below(512), below(4096), 2 * OUTPUT_BYTES);
}

/* Over fed addresses, this program's code, all of user mode or all of the kernel. */
static struct ev5prof_range some_range(struct request *request)
{
	const struct ev5prof_range places[] = {
		{ 256 * below(16), 1 + below(256), .bucket_shift = below(4) },
		{ ADDRESS(random_call) - 16384, 32768, .bucket_shift = 4 + below(8) },
		{ 4096, ADDRESS(request) - 4096, .bucket_shift = 40 },
		{ 0xffffULL << 48, (1ULL << 48) - 1, .bucket_shift = 40 },
	};
	struct ev5prof_range range = places[below(LENGTH(places))];

	range.end += range.start;
	range.first = below(2048);
	range.source = some_source();
	range.pid = one_in(3) ? some_pid() : 0;
	range.cpus = some_cpus(request);
	return range;
}

static void make_ranges(struct request *request)
{
	request->ranges = (struct ev5prof_ranges){
		one_in(3), PICK(1, 1, 1, below(MAX_ITEMS)), ADDRESS(request->range),
	};
	for (int i = 0; i < MAX_ITEMS; i++)
		request->range[i] = some_range(request);
}

/* Rules of any meaning, and maps that spread them over this program and its libraries. */
static void make_rules(struct request *request)
{
	__u32 kind = PICK(EV5PROF_UPLOAD_BLOCK, EV5PROF_UPLOAD_BLOCK, EV5PROF_UPLOAD_MAP, EV5PROF_UPLOAD_MAP, below(4));
	const __u64 reach = EV5PROF_MAX_BLOCKS << (EV5PROF_BLOCK_SHIFT - 8);

	request->rules = (struct ev5prof_rules){ kind };
	if (kind == EV5PROF_UPLOAD_MAP) {
		request->rules = (struct ev5prof_rules){ kind, below(3), one_in(8) ? random_bits(&dice) : seen_layout, ADDRESS(request->area) };
		request->area[0] = (struct ev5prof_area){ ADDRESS(random_call) - 65536, ADDRESS(random_call) + 65536 };
		request->area[1] = (struct ev5prof_area){ ADDRESS(ioctl) - below(reach), ADDRESS(ioctl) + 65536, below(65536) };
	} else if (kind == EV5PROF_UPLOAD_BLOCK) {
		request->rules = (struct ev5prof_rules){ kind, 1 + below(MAX_ITEMS), below(one_in(2) ? 4 : 200), ADDRESS(request->rule) };
		for (int i = 0; i < MAX_ITEMS; i++)
			request->rule[i] = (struct ev5prof_rule){
				65536 / MAX_ITEMS * i, PICK(0, 1, 2, below(65536)), PICK(0, 1, 1, below(65536)), PICK(0, 1, below(256)), below(4)
			};
	}
}

static void make_waits(struct request *request)
{
	request->waits.age = PICK(0, 0, below(100 * MS));
}

static void make_state(struct request *request)
{
	request->state = (struct ev5prof_emu_state){
		PICK(0, 1, EV5PROF_NONE), 0, random_bits(&dice), below(8), below(8), below(8) << 27,
	};
}

static void make_rate(struct request *request)
{
	request->rate = (struct ev5prof_emu_rate){
		some_ev5_event(), below(2), PICK(0, 1, below(EV5PROF_RATE_MAX), EV5PROF_RATE_MAX),
	};
}

static void make_feed(struct request *request)
{
	request->feed = (struct ev5prof_emu_feed){
		below(2), one_in(4), ADDRESS(request->batch), below(MAX_ITEMS), 1 + below(200),
	};
	for (int i = 0; i < MAX_ITEMS; i++)
		request->batch[i] = (struct ev5prof_emu_batch){
			below(4096), 1ULL << below(20), some_ev5_event(), below(EV5PROF_MODES),
		};
}

#define KIND(name, make)	{ #name, EV5PROF_IOC_##name, make }

static const struct kind {
	const char *name;
	unsigned int number;
	void (*make)(struct request *request);
} kinds[CALL_KINDS] = {
	KIND(INFO, make_nothing), KIND(QUERY, make_query), KIND(SET, make_set),
	KIND(START, make_start), KIND(STOP, make_stop), KIND(CONFIGURE, make_config),
	KIND(TARGET, make_target), KIND(ACCOUNT, make_account), KIND(PAUSE, make_pause),
	KIND(DRAIN, make_drain), KIND(RANGES, make_ranges), KIND(RULES, make_rules),
	KIND(WAITS, make_waits), KIND(EMU_READ, make_state),
	KIND(EMU_WRITE, make_state), KIND(EMU_RATE, make_rate), KIND(EMU_FEED, make_feed),
};

const char *call_name(unsigned int kind)
{
	return kinds[kind].name;
}

static void damage(void *bytes, size_t size)
{
	char *place = (char *)bytes + 8 * below(size / 8);
	__u64 word;

	memcpy(&word, place, sizeof(word));
	word = PICK(word ^ 1ULL << below(64), word ^ 1ULL << below(64), word + 1, word - 1, 0, ~0ULL,
		    ~0U, 1ULL << 63, -4096, random_bits(&dice) | 1ULL << 62);
	memcpy(place, &word, sizeof(word));
}

/* Between these, a buffer would be granted, and a few of them would exhaust the guest. */
static bool is_greedy(__u64 bytes, __u64 limit)
{
	return bytes > MIB && bytes <= limit;
}

static void keep_buffers_small(unsigned int number, struct request *request)
{
	struct ev5prof_config *config = &request->config;

	if (number == EV5PROF_IOC_CONFIGURE) {
		if (!config->ring_bytes || is_greedy(config->ring_bytes, 256 * MIB))
			config->ring_bytes = MIB / 4;
		if (is_greedy(config->table_bytes, 256 * MIB))
			config->table_bytes = MIB / 4;
	}
	for (int i = 0; number == EV5PROF_IOC_RANGES && i < MAX_ITEMS; i++) {
		struct ev5prof_range *range = &request->range[i];
		__u64 last = range->first + ((range->end - range->start) >> range->bucket_shift % 64);

		if (last < 1024 * MIB && is_greedy(8 * last, 1025 * MIB))
			range->first = 1024 * MIB;
	}
}

static bool is_documented(int err)
{
	static const int errors[] = {
		EBADF, EBUSY, EDQUOT, EEXIST, EFAULT, EINTR, EINVAL, EMSGSIZE, ENODATA, ENOENT,
		ENOMEM, ENOSPC, ENOTTY, ENXIO, EOPNOTSUPP, EPERM, ERANGE, ESRCH,
	};

	for (size_t i = 0; i < LENGTH(errors); i++)
		if (errors[i] == err)
			return true;
	return false;
}

static void make_call(int fd, unsigned int index)
{
	unsigned int number = kinds[index].number;
	struct request request;
	void *argument = &request;

	memset(&request, 0, sizeof(request));
	kinds[index].make(&request);
	while (one_in(4))
		damage(&request, _IOC_SIZE(number));
	if (one_in(4))
		damage(request.range, sizeof(*request.range));
	keep_buffers_small(number, &request);
	if (one_in(100))
		argument = (void *)PICK(0, -4096, ADDRESS(random_call));
	else if (one_in(100))
		number ^= 1U << (16 + below(16));

	if (ioctl(fd, number, argument)) {
		COUNT(refused[index]);
		if (!is_documented(errno))
			fault("%s gave %m", kinds[index].name);
		return;
	}
	COUNT(granted[index]);
	if (number == EV5PROF_IOC_ACCOUNT && !balances(request.account.counts))
		fault("an account does not balance");
}

void random_call(int fd)
{
	make_call(fd, below(CALL_KINDS));
}

void random_call_of(int fd, unsigned int number)
{
	for (int i = 0; i < CALL_KINDS; i++)
		if (kinds[i].number == number)
			make_call(fd, i);
}
