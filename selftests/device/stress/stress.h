/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef STRESS_H
#define STRESS_H

#include "random.h"
#include "sinks.h"
#include "users.h"

#define LENGTH(array)	(sizeof(array) / sizeof(*(array)))
#define CALL_KINDS	17
#define OUTPUT_BYTES	65536

/* Shared by all processes, and added to atomically. */
struct tally {
	__u64 granted[CALL_KINDS];
	__u64 refused[CALL_KINDS];
	__u64 reads;
	__u64 mappings;
	__u64 opens;
	__u64 forks;
	__u64 faults;
};

extern struct tally *tally;
/* Where the kernel may write: far from all else, since pointers to it get bits flipped. */
extern char *output;
/* The workers' own, so that their samples are unwound by the rules that they upload. */
extern __u64 seen_layout;

#define COUNT(field)	__atomic_add_fetch(&tally->field, 1, __ATOMIC_RELAXED)

/* One thread's dice. */
extern __thread unsigned long long dice;

static inline __u64 below(__u64 bound)
{
	return random_below(&dice, bound);
}

static inline bool one_in(__u64 times)
{
	return !below(times);
}

#define PICK(...) ({					\
	const __u64 choices[] = { __VA_ARGS__ };	\
							\
	choices[below(LENGTH(choices))];		\
})

/* calls.c */
const char *call_name(unsigned int kind);
void random_call(int fd);
void random_call_of(int fd, unsigned int number);

/* worker.c */
void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
void run_worker(uid_t user, int inherited) __attribute__((noreturn));

#endif
