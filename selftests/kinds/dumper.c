// SPDX-License-Identifier: GPL-2.0-only
/*
 * dumper prompt|late: a JIT for x86-64 that writes a jitdump, at once or only as it ends. Its code keeps no
 * frame pointer. "early" runs for 800 ms, and then "later" for 200 ms at the same address.
 */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../workloads/spin.h"

#define WORDS(...)	(uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })

enum { CODE_LOAD, DEBUG_INFO = 2, UNWINDING_INFO = 4 };

/* sub $40, %rsp; 1: 13 nops; dec %rdi; jnz 1b; add $40, %rsp; ret */
static const char loop[32] = "\x48\x83\xec\x28\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x48\xff\xcf\x75\xee\x48\x83\xc4\x28\xc3";
/* A CIE, an FDE for the 32 bytes before it by which the frame has 48 bytes from the loop on, and the end. */
static const char frames[52] = "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
			       "\x14\0\0\0\x1c\0\0\0\xc0\xff\xff\xff\x20\0\0\0\0\x44\x0e\x30";
static FILE *dump;

static void put(uint64_t kind, const uint64_t *head, size_t head_bytes, const void *tail, size_t tail_bytes)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	fwrite(WORDS(kind | (16 + head_bytes + tail_bytes) << 32, now.tv_sec * 1000 * MS + now.tv_nsec), 1, dump);
	fwrite(head, head_bytes, 1, dump);
	fwrite(tail, tail_bytes, 1, dump);
}

static NOINLINE void run(char *code, const char *name, uint64_t line, uint64_t ms)
{
	uint64_t at = (uint64_t)code;

	put(DEBUG_INFO, WORDS(at, 1, at, line), "made.js", sizeof("made.js"));
	put(UNWINDING_INFO, WORDS(sizeof(frames), 0, 0), frames, sizeof(frames));
	put(CODE_LOAD, WORDS(getpid(), at, at, sizeof(loop), line), name, strlen(name) + 1);
	((void (*)(uint64_t))memcpy(code, loop, sizeof(loop)))(ms * MS / 15);
	stay();
}

int main(int argc, char **argv)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[32];

	sprintf(path, "/tmp/jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (*argv[1] == 'p')
		setbuf(dump, NULL);
	fwrite(WORDS(0x14A695444, 40 | (uint64_t)EM_X86_64 << 32, (uint64_t)getpid() << 32, 0, 0), 1, dump);
	mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
	run(code, "early", 11, 800);
	run(code, "later", 22, 200);
	return 0;
}
