// SPDX-License-Identifier: GPL-2.0-only
/* Which words a table keeps of those that may be a frameless function's return address. */
#include "device.h"
#include "sinks.h"

#define LOW_PLACE	0x30000000UL
#define FAR_PLACE	(1UL << 38)
#define MIDDLE		100

struct code {
	size_t length;
	const char *bytes;
};

#define CODE(text)	{ sizeof(text) - 1, text }

#ifdef __aarch64__
static const struct code calls[] = { CODE("\x10\0\0\x94"), CODE("\0\0\x3f\xd6") };
static const struct code jumps[] = { CODE("\x10\0\0\x14"), CODE("\0\0\x1f\xd6") };
#define FIND_LOOP	"adr %1, 1f; adr %2, 2f\n"
#define HOLD_WORD	"mov x30, %3\n"
#define COUNT_DOWN	"subs %0, %0, 1; b.ne 1b\n"
#define DROP_WORD	""
#define LINK_REGISTER	"x30"
#else
static const struct code calls[] = {
	CODE("\xe8\1\0\0\0"), CODE("\xff\xd0"), CODE("\xff\x50\x08"), CODE("\xff\x54\x24\x08"),
	CODE("\xff\x15\1\0\0\0"), CODE("\xff\x94\x24\1\0\0\0"),
};

static const struct code jumps[] = { CODE("\xe9\1\0\0\0"), CODE("\xff\xe0"), CODE("\xff\x25\1\0\0\0") };
#define FIND_LOOP	"lea 1f(%%rip), %1; lea 2f(%%rip), %2\n"
/* Below the red zone. */
#define HOLD_WORD	"lea -128(%%rsp), %%rsp; push %3\n"
#define COUNT_DOWN	"dec %0; jnz 1b\n"
#define DROP_WORD	"lea 136(%%rsp), %%rsp"
#define LINK_REGISTER	"memory"
#endif

/* The instructions during which the word is in place. */
struct loop {
	unsigned long begin, end;
};

static __attribute__((noipa)) struct loop spin_with(unsigned long word)
{
	unsigned long turns = 1000000;
	struct loop loop;

	asm volatile(FIND_LOOP HOLD_WORD "1: " COUNT_DOWN "2: " DROP_WORD
		     : "+&r" (turns), "=&r" (loop.begin), "=&r" (loop.end)
		     : "r" (word) : LINK_REGISTER, "cc");
	return loop;
}

/* What an entry says of @word, which lay where the return address would. */
static __u64 as_counted(int fd, unsigned long word)
{
	bool found = false;
	__u64 counted = 0;

	while (!found) {
		struct loop loop = spin_with(word);
		struct records records = collect(fd);

		each_entry(entry, records) {
			const struct ev5prof_sample *sample = sample_of(entry);

			if (sample->pc < loop.begin || sample->pc >= loop.end)
				continue;
			counted = find_part(sample, EV5PROF_PART_LINK)->words[0];
			found = true;
		}
		free(records.bytes);
	}
	return counted;
}

/* The page before it cannot be read. */
static char *new_page(unsigned long place)
{
	size_t size = getpagesize();
	char *pages = mmap((void *)place, 2 * size, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED_NOREPLACE : 0), -1, 0);

	if (pages == MAP_FAILED || mprotect(pages + size, size, PROT_READ | PROT_WRITE))
		abort();
	return pages + size;
}

static unsigned long after(struct code code, char *page, size_t offset)
{
	memset(page, 0, getpagesize());
	memcpy(page + offset, code.bytes, code.length);
	return ADDRESS(page + offset + code.length);
}

FIXTURE(links) {
	int fd;
	char *page;
};

FIXTURE_SETUP(links)
{
	self->page = new_page(0);
	self->fd = load_and_open("");
	ASSERT_EQ(0, TRY(self->fd, CONFIGURE, config,
			 EV5PROF_CONFIG_TABLE | EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_NO_KERNEL));
	ASSERT_EQ(0, target_process(self->fd, getpid()));
	ASSERT_EQ(0, start_at(self->fd, EV5PROF_TIME, 0));
}

FIXTURE_TEARDOWN(links)
{
}

TEST_F(links, an_address_after_any_call_is_kept)
{
	char *const pages[] = { self->page, new_page(LOW_PLACE) };
	const size_t offsets[] = { 0, MIDDLE };

	for (size_t i = 0; i < ARRAY_SIZE(calls) * 4; i++) {
		unsigned long address = after(calls[i / 4], pages[i % 2], offsets[i / 2 % 2]);

		EXPECT_EQ(address, as_counted(self->fd, address));
	}
}

TEST_F(links, other_words_are_zero)
{
	const unsigned long words[] = {
		42, LOW_PLACE + MIDDLE, FAR_PLACE + MIDDLE, -4096UL + MIDDLE, 1UL << 62,
		ADDRESS(self->page - MIDDLE), ADDRESS(calloc(1, 2 * MIDDLE)) + MIDDLE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		EXPECT_EQ(0, as_counted(self->fd, words[i]));
	for (size_t i = 0; i < ARRAY_SIZE(jumps); i++)
		EXPECT_EQ(0, as_counted(self->fd, after(jumps[i], self->page, MIDDLE)));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
