// SPDX-License-Identifier: GPL-2.0-only
#include "check/workload.h"

/* One in each cache line of 16 MiB. */
#define NODE_WORDS	8
#define NODES		(1U << 18)

#define TEXT(value)	#value
#define NUMBER(value)	TEXT(value)
#define NOPS		".rept " NUMBER(EV5_ROUND_NOPS) "; nop; .endr;"

/* The branch tests a bit of the next node's address. */
#ifdef __aarch64__
#define NOP_BYTES	4
#define BEGIN		"hint 34; 1: ldr x0, [x0]; str x1, [x0, 8]; tbz x0, 9, 2f; nop; nop; 2:"
#define END		"subs x1, x1, 1; b.ne 1b; ret;"
#else
#define NOP_BYTES	1
#define BEGIN		"endbr64; 1: mov (%rdi), %rdi; mov %rsi, 8(%rdi); test $512, %edi; jz 2f; nop; 2:"
#define END		"dec %rsi; jnz 1b; mov %rdi, %rax; ret;"
#endif

#define LABEL(name)	".globl " #name "; .hidden " #name "; " #name ":"
#define LOOP(name)										\
	asm(".pushsection .text; .p2align 6; .type " #name ", %function;" LABEL(name) BEGIN	\
	    LABEL(name##_nops) NOPS END LABEL(name##_end) ".size " #name ", . - " #name "; .popsection")

LOOP(ev5_major_loop);
LOOP(ev5_minor_loop);

/* Sattolo's shuffle makes one cycle through all nodes. */
void ev5_workload_init(struct ev5_workload *workload)
{
	void **nodes = ev5_alloc(NODES, NODE_WORDS * sizeof(*nodes));
	unsigned short seed[3] = {};

	for (size_t i = 0; i < NODES; i++)
		nodes[i * NODE_WORDS] = &nodes[i * NODE_WORDS];
	for (size_t i = NODES - 1; i; i--) {
		size_t other = (size_t)nrand48(seed) % i;
		void *next = nodes[i * NODE_WORDS];

		nodes[i * NODE_WORDS] = nodes[other * NODE_WORDS];
		nodes[other * NODE_WORDS] = next;
	}
	*workload = (struct ev5_workload){ nodes, nodes };
}

void ev5_workload_free(struct ev5_workload *workload)
{
	free(workload->nodes);
}

void ev5_workload_step(struct ev5_workload *workload)
{
	u64 major = EV5_STEP_ROUNDS * EV5_MAJOR_PERCENT / 100;

	workload->next = ev5_minor_loop(ev5_major_loop(workload->next, major), EV5_STEP_ROUNDS - major);
}

enum ev5_workload_part ev5_workload_locate(u64 pc, unsigned int *nops)
{
	bool is_major = pc >= (uintptr_t)ev5_major_loop && pc < (uintptr_t)ev5_major_loop_end;
	bool is_minor = pc >= (uintptr_t)ev5_minor_loop && pc < (uintptr_t)ev5_minor_loop_end;
	u64 first = (uintptr_t)(is_major ? ev5_major_loop_nops : ev5_minor_loop_nops);

	*nops = ev5_min((pc - ev5_min(pc, first)) / NOP_BYTES, EV5_ROUND_NOPS);
	return is_major ? EV5_IN_MAJOR : is_minor ? EV5_IN_MINOR : EV5_ELSEWHERE;
}
