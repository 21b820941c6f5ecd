// SPDX-License-Identifier: GPL-2.0-only
/* Unwinding by uploaded rules, and what is refused of them. */
#include "device.h"
#include "sinks.h"
#include "users.h"

#define BLOCK_BYTES	(1ULL << EV5PROF_BLOCK_SHIFT)
#define DEPTH		32
#define LEAF_BYTES	8

#define ARRAY(type, ...) sizeof((struct type[]){ __VA_ARGS__ }) / sizeof(struct type), ADDRESS(((struct type[]){ __VA_ARGS__ }))
#define BLOCK(fd, number, ...)	upload(fd, EV5PROF_UPLOAD_BLOCK, number, ARRAY(ev5prof_rule, __VA_ARGS__))
#define MAP(fd, layout, ...)	upload(fd, EV5PROF_UPLOAD_MAP, layout, ARRAY(ev5prof_area, __VA_ARGS__))

/* "caller" calls "leaf", which has no frame, and counts its argument down. */
#ifdef __aarch64__
asm(".text; leaf: subs x0, x0, 1; b.ne leaf; ret; caller: stp x29, x30, [sp, -16]!; bl leaf; back: ldp x29, x30, [sp], 16; ret");
#define LEAF_RULE	{ 0, 0, 0, 0, EV5PROF_RULE_FROM_SP }
#else
asm(".text; leaf: dec %rdi; jnz leaf; ret; .skip 6; caller: push %rax; call leaf; back: pop %rax; ret");
#define LEAF_RULE	{ 0, 1, 1, 0, EV5PROF_RULE_FROM_SP }
#endif
#define CALLER_OFFSET	12

extern const char __attribute__((visibility("hidden"))) leaf[], back[];
void __attribute__((visibility("hidden"))) caller(unsigned long rounds);

static int upload(int fd, __u32 kind, __u64 key, __u32 length, __u64 items)
{
	return TRY(fd, RULES, rules, kind, length, key, items);
}

static int open_for_rules(int fd, __u32 flags)
{
	struct ev5prof_config config = { flags | RULES_FLAGS | EV5PROF_CONFIG_NO_KERNEL, DEPTH, .stack_bytes = 64 };

	if (CALL(fd, CONFIGURE, &config) || target_process(fd, getpid()))
		abort();
	return fd;
}

static int teach(int fd, __u64 layout)
{
	return BLOCK(fd, 3, LEAF_RULE, { CALLER_OFFSET, .kind = EV5PROF_RULE_OUTERMOST }) ?:
	       MAP(fd, layout, { ADDRESS(leaf), ADDRESS(back) + 8, 3 * BLOCK_BYTES });
}

/* Of the samples in the leaf. */
struct outcome {
	__u64 right;
	__u64 copied;
	__u64 other;
	__u64 deepest;
	__u64 records;
};

static struct outcome sample_leaf(int fd)
{
	__u64 wanted = totals(fd, EV5PROF_TIME).kept + 40;
	struct outcome outcome = {};
	struct records records;

	start_at(fd, EV5PROF_TIME, 0);
	while (totals(fd, EV5PROF_TIME).kept < wanted)
		caller(1000000);
	stop(fd, EV5PROF_TIME);
	records = collect(fd);
	each_counted(counted, records) {
		const struct ev5prof_sample *sample = counted.sample;

		if (sample->pc - ADDRESS(leaf) >= LEAF_BYTES)
			continue;
		outcome.records++;
		outcome.deepest = sample->user_depth > outcome.deepest ? sample->user_depth : outcome.deepest;
		if (sample->flags == EV5PROF_SAMPLE_UNWOUND && sample->user_depth == 1 && sample->frames[0] == ADDRESS(back) &&
		    !find_part(sample, EV5PROF_PART_USER_STACK))
			outcome.right += counted.count;
		else if (!(sample->flags & EV5PROF_SAMPLE_UNWOUND) && find_part(sample, EV5PROF_PART_USER_STACK))
			outcome.copied += counted.count;
		else
			outcome.other += counted.count;
	}
	free(records.bytes);
	return outcome;
}

static bool unwinds(int fd)
{
	struct outcome outcome = sample_leaf(fd);

	return outcome.right > 10 && !outcome.copied && !outcome.other;
}

static bool copies(int fd)
{
	struct outcome outcome = sample_leaf(fd);

	return outcome.copied > 10 && !outcome.right && !outcome.other;
}

FIXTURE(rules) {
	int fd;
	__u64 layout;
};

FIXTURE_SETUP(rules)
{
	ASSERT_EQ(0, load_for_group("backend=emu"));
	self->layout = own_layout();
	self->fd = open_for_rules(open_device(), 0);
}

FIXTURE_TEARDOWN(rules)
{
	close(self->fd);
}

TEST_F(rules, take_the_place_of_copies_for_their_owner_alone)
{
	int other = open_for_rules(open_device(), 0);

	EXPECT_TRUE(copies(self->fd));
	ASSERT_EQ(0, teach(self->fd, self->layout));
	EXPECT_TRUE(unwinds(self->fd));
	EXPECT_TRUE(copies(other));
	ASSERT_EQ(0, upload(self->fd, EV5PROF_UPLOAD_MAP, self->layout, 0, 0));
	EXPECT_TRUE(copies(self->fd));
	close(other);
}

TEST_F(rules, hold_only_while_the_layout_does)
{
	void *code;

	ASSERT_EQ(0, teach(self->fd, self->layout));
	code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	EXPECT_TRUE(copies(self->fd));
	munmap(code, 4096);
	EXPECT_TRUE(unwinds(self->fd));
}

TEST_F(rules, let_a_table_count_and_send_copies_past_it)
{
	int fd = open_for_rules(open_device(), EV5PROF_CONFIG_TABLE);
	struct outcome outcome;

	EXPECT_TRUE(copies(fd));
	ASSERT_EQ(0, teach(fd, self->layout));
	outcome = sample_leaf(fd);
	EXPECT_LT(10, outcome.right);
	EXPECT_GE(3, outcome.records);
	EXPECT_TRUE(balances(totals(fd, EV5PROF_TIME)));
	close(fd);
}

TEST_F(rules, are_forgotten_whole)
{
	ASSERT_EQ(0, teach(self->fd, self->layout));
	EXPECT_TRUE(unwinds(self->fd));
	EXPECT_LT(0, module_info(self->fd).rule_bytes);
	ASSERT_EQ(0, upload(self->fd, EV5PROF_UPLOAD_CLEAR, 0, 0, 0));
	EXPECT_EQ(0, module_info(self->fd).rule_bytes);
	ASSERT_EQ(0, MAP(self->fd, self->layout, { ADDRESS(leaf), ADDRESS(back) + 8, 3 * BLOCK_BYTES }));
	EXPECT_TRUE(copies(self->fd));
}

TEST_F(rules, that_never_end_or_lead_astray_cost_a_bounded_walk)
{
	const struct ev5prof_rule hostile[] = {
		{ 0, 0, 1, 0, EV5PROF_RULE_FROM_SP }, { 0, 0, 0, 0, EV5PROF_RULE_FROM_SP }, { 0, 1, 1, 255, EV5PROF_RULE_FROM_FP },
		{ 0, 65535, 0, 1, EV5PROF_RULE_FROM_SP }, { 0, 1, 65535, 0, EV5PROF_RULE_FROM_SP }, { 0, 1, 1, 0, EV5PROF_RULE_FROM_SP },
	};

	for (size_t i = 0; i < sizeof(hostile) / sizeof(*hostile); i++) {
		struct outcome outcome;

		ASSERT_EQ(0, BLOCK(self->fd, i, hostile[i]));
		ASSERT_EQ(0, MAP(self->fd, self->layout, { ADDRESS(leaf), ADDRESS(leaf) + BLOCK_BYTES, i * BLOCK_BYTES }));
		outcome = sample_leaf(self->fd);
		EXPECT_LT(10, outcome.right + outcome.copied + outcome.other);
		EXPECT_GT(DEPTH, outcome.deepest);
	}
}

TEST_F(rules, of_the_wrong_shape_are_refused)
{
	int fd = self->fd, plain = open_device();

	EXPECT_EQ(ENODATA, BLOCK(plain, 0, { 0 }));
	EXPECT_EQ(EINVAL, TRY(plain, CONFIGURE, config, EV5PROF_CONFIG_USER_RULES));
	EXPECT_EQ(EINVAL, upload(fd, 0, 0, 0, 0));
	EXPECT_EQ(EINVAL, upload(fd, EV5PROF_UPLOAD_BLOCK, 0, 0, 0));
	EXPECT_EQ(EINVAL, TRY(fd, RULES, rules, EV5PROF_UPLOAD_CLEAR, .reserved[2] = 1));
	EXPECT_EQ(EINVAL, BLOCK(fd, 0, { 1 }));
	EXPECT_EQ(EINVAL, BLOCK(fd, 0, { 0 }, { 7 }, { 7 }));
	EXPECT_EQ(EINVAL, BLOCK(fd, 0, { .kind = EV5PROF_RULE_FROM_FP + 1 }));
	EXPECT_EQ(ERANGE, BLOCK(fd, EV5PROF_MAX_BLOCKS, { 0 }));
	EXPECT_EQ(ERANGE, upload(fd, EV5PROF_UPLOAD_BLOCK, 0, BLOCK_BYTES + 1, 0));
	EXPECT_EQ(EFAULT, upload(fd, EV5PROF_UPLOAD_BLOCK, 0, 1, 8));
	EXPECT_EQ(EINVAL, MAP(fd, 1, { 5, 5 }));
	EXPECT_EQ(EINVAL, MAP(fd, 1, { 0, 8 }, { 7, 9 }));
	EXPECT_EQ(EINVAL, MAP(fd, 1, { 0, 2, EV5PROF_MAX_BLOCKS * BLOCK_BYTES - 1 }));
	EXPECT_EQ(EINVAL, MAP(fd, 1, { 0, -1ULL, 2 }));
	EXPECT_EQ(ERANGE, upload(fd, EV5PROF_UPLOAD_MAP, 1, EV5PROF_MAX_AREAS + 1, 0));
	EXPECT_EQ(0, module_info(fd).rule_bytes);
	EXPECT_EQ(0, BLOCK(fd, 0, { 0 }));
	EXPECT_EQ(EEXIST, BLOCK(fd, 0, { 0 }));
	close(plain);
}

static int fill(int fd)
{
	static struct ev5prof_rule rules[BLOCK_BYTES - 1];
	int err = 0;

	for (size_t i = 0; i < BLOCK_BYTES - 1; i++)
		rules[i].offset = i;
	for (__u64 number = 0; !err; number++)
		err = upload(fd, EV5PROF_UPLOAD_BLOCK, number, BLOCK_BYTES - 1, ADDRESS(rules));
	return err;
}

TEST_F(rules, are_bounded_and_charged_to_their_user)
{
	struct ev5prof_info info = module_info(self->fd);
	int files[4];

	for (int i = 0; i < 4; i++) {
		files[i] = open_as(ALICE);
		ASSERT_EQ(0, TRY(files[i], CONFIGURE, config, RULES_FLAGS, .stack_bytes = 64));
		EXPECT_EQ(i < 3 ? ENOSPC : EDQUOT, fill(files[i]));
		EXPECT_GE((i + 1) * info.max_rule_bytes, module_info(self->fd).rule_bytes);
	}
	for (int i = 0; i < 4; i++)
		close(files[i]);
	EXPECT_EQ(0, module_info(self->fd).rule_bytes);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
