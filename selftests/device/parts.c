// SPDX-License-Identifier: GPL-2.0-only
/* The registers that a sample carries. */
#include "device.h"
#include "sinks.h"

#define USER_VALUES	EV5PROF_CONFIG_USER_VALUES
#define KERNEL_VALUES	EV5PROF_CONFIG_KERNEL_VALUES
#define INTEGER_MARK	0x1122334455667788ULL
#define FLOAT_MARK	0x99aabbccddeeff00ULL

#ifdef __aarch64__
enum { REGISTERS = 33, MARKED = 20, FP_REGISTERS = 32, FP_MARKED = 29 };
#define MARKED_LOOP(loop)	"mov x20, %1; fmov d29, %2;" loop "subs %0, %0, 1; b.ne marked;"
#define CLOBBERS		"x20", "v29"
#else
/* rdx, which DWARF and the instruction set number differently. */
enum { REGISTERS = 17, MARKED = 1, FP_REGISTERS = 16, FP_MARKED = 13 };
#define MARKED_LOOP(loop)	"mov %1, %%rdx; movq %2, %%xmm13;" loop "dec %0; jnz marked;"
#define CLOBBERS		"rdx", "xmm13"
#endif

/* Hidden, since arm64 cannot reach a local label through the GOT. */
extern const char __attribute__((visibility("hidden"))) marked[], marked_end[];

static __attribute__((noipa)) void work_with_marks(void)
{
	unsigned long rounds = 200000;

	asm volatile(MARKED_LOOP("marked: nop;") "marked_end:"
		     : "+r"(rounds) : "r"(INTEGER_MARK), "r"(FLOAT_MARK) : CLOBBERS, "cc");
}

static bool is_marked(__u64 pc)
{
	return pc >= ADDRESS(marked) && pc < ADDRESS(marked_end);
}

/* Samples of this process, of which at least @wanted are in each mode. */
static struct records sample_both_modes(__u32 flags, __u64 wanted)
{
	int fd = open_device(), in_user = open_device();
	struct ev5prof_config config = { flags, .ring_bytes = 4 * MIB };
	const __u32 source = EV5PROF_TIME;
	struct ev5prof_counts counts;

	if (CALL(fd, CONFIGURE, &config) ||
	    TRY(in_user, CONFIGURE, config, EV5PROF_CONFIG_NO_KERNEL) ||
	    target_process(fd, getpid()) || target_process(in_user, getpid()) ||
	    start_at(fd, source, 0) || start(in_user, source))
		abort();
	while (totals(in_user, source).kept < wanted)
		work_with_marks();
	do
		counts = totals(in_user, source);
	while (totals(fd, source).kept < counts.kept + 2 * wanted);
	stop(in_user, source);
	stop(fd, source);
	return collect(fd);
}

FIXTURE(live) {
};

FIXTURE_VARIANT(live) {
	const char *parameters;
};

FIXTURE_VARIANT_ADD(live, emu) { "backend=emu" };
FIXTURE_VARIANT_ADD(live, pmu) { "backend=pmu" };

FIXTURE_SETUP(live)
{
	ASSERT_EQ(0, load(variant->parameters));
}

FIXTURE_TEARDOWN(live)
{
}

TEST_F(live, user_values_are_those_of_the_interrupted_code)
{
	struct records records = sample_both_modes(USER_VALUES, 50);
	int checked = 0;

	each_sample(sample, records) {
		const struct ev5prof_part *integers = find_part(sample, EV5PROF_PART_REGISTERS);
		const struct ev5prof_part *floats = find_part(sample, EV5PROF_PART_FP_REGISTERS);

		ASSERT_EQ(sample->mode == EV5PROF_MODE_USER, !!integers);
		ASSERT_TRUE(integers || !floats);
		if (!is_marked(sample->pc))
			continue;
		ASSERT_EQ(REGISTERS, integers->length);
		ASSERT_EQ(sample->pc, integers->words[REGISTERS - 1]);
		ASSERT_EQ(INTEGER_MARK, integers->words[MARKED]);
		ASSERT_NE(NULL, floats);
		ASSERT_EQ(FP_REGISTERS, floats->length);
		ASSERT_EQ(FLOAT_MARK, floats->words[FP_MARKED]);
		checked++;
	}
	EXPECT_GT(checked, 0);
}

TEST_F(live, kernel_values_come_in_kernel_mode_and_have_no_floats)
{
	struct records records = sample_both_modes(KERNEL_VALUES, 20);
	int checked = 0;

	each_sample(sample, records) {
		const struct ev5prof_part *integers = find_part(sample, EV5PROF_PART_REGISTERS);

		ASSERT_EQ(sample->mode == EV5PROF_MODE_KERNEL, !!integers);
		ASSERT_EQ(NULL, find_part(sample, EV5PROF_PART_FP_REGISTERS));
		if (integers) {
			ASSERT_EQ(sample->pc, integers->words[REGISTERS - 1]);
			checked++;
		}
	}
	EXPECT_GT(checked, 0);
}

TEST(a_fed_sample_has_no_registers)
{
	int fd = load_and_open("feed=manual");
	const struct ev5prof_sample *sample;

	ASSERT_EQ(0, TRY(fd, CONFIGURE, config, USER_VALUES | KERNEL_VALUES));
	ASSERT_EQ(0, start_at(fd, LOADS, 256));
	make_samples(fd, 1, 1);
	sample = next_record(collect(fd), NULL, EV5PROF_RECORD_SAMPLE);
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(sizeof(*sample), sample->header.size);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
