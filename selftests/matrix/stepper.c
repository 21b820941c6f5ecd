// SPDX-License-Identifier: GPL-2.0-only
/*
 * stepper STEPS loader|entry COMMAND...: single-steps an x86-64 program, and unwinds at the first visit to each address.
 * The stack is held against libunwind's. Where they differ, the calls that the program was seen to make decide.
 */
#include <libunwind-ptrace.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "producer/procfs.h"
#include "resolve/unwind.h"

#define STACK_BYTES	(60U << 10)
#define DEPTH		1024
#define RED_ZONE_BYTES	128
#define LONGEST_CALL	15
#define BREAKPOINT	0xccL

struct call {
	u64 slot;
	u64 returns_to;
};

static pid_t child;
static DECLARE_ARRAY(struct call) calls;
static struct { size_t whole, marked, wrong, as_libunwind, compiled; } counts;

static struct ev5_binary *open_mapped(struct ev5_producer *producer, const struct ev5_change *map, const char *path, u32 relative)
{
	return *path == '/' ? ev5_binary_open(path) : ev5_binary_open_vdso();
}

static void add_part(struct ev5_bytes *record, u32 type, const void *data, size_t bytes)
{
	ev5_bytes_add(record, &(struct ev5prof_part){ .type = type, .length = bytes / sizeof(u64) }, sizeof(struct ev5prof_part));
	ev5_bytes_add(record, data, bytes / sizeof(u64) * sizeof(u64));
}

static size_t read_memory(void *into, u64 address, size_t bytes)
{
	ssize_t got = process_vm_readv(child, &(struct iovec){ into, bytes }, 1, &(struct iovec){ (void *)address, bytes }, 1, 0);

	return got < 0 ? 0 : got;
}

static const struct ev5prof_sample *take_sample(const struct user_regs_struct *r, u64 top)
{
	const u64 registers[] = {
		r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip
	};
	static struct ev5_bytes record;
	static u8 stack[STACK_BYTES];

	record.count = 0;
	ev5_bytes_add(&record, &(struct ev5prof_sample){ .mode = EV5PROF_MODE_USER }, sizeof(struct ev5prof_sample));
	add_part(&record, EV5PROF_PART_USER_REGISTERS, registers, sizeof(registers));
	add_part(&record, EV5PROF_PART_RED_ZONE, stack, read_memory(stack, r->rsp - RED_ZONE_BYTES, RED_ZONE_BYTES));
	add_part(&record, EV5PROF_PART_USER_STACK, stack, read_memory(stack, r->rsp, ev5_min(top - r->rsp, STACK_BYTES)));
	((struct ev5prof_sample *)record.at)->header.size = record.count;
	return (const void *)record.at;
}

static bool libunwind_agrees(const struct ev5_unwinder *unwinder)
{
	static unw_addr_space_t space;
	static void *context;
	unw_cursor_t cursor;
	unw_word_t pc;

	space = space ?: unw_create_addr_space(&_UPT_accessors, 0);
	context = context ?: _UPT_create(child);
	unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
	unw_init_remote(&cursor, space, context);
	ev5_each(caller, &unwinder->callers)
		if (unw_step(&cursor) <= 0 || unw_get_reg(&cursor, UNW_REG_IP, &pc) || pc != caller->address)
			return false;
	return true;
}

/* Whether each caller is the next that made a call, or after a mark any later one. Gives how many calls are left. */
static bool has_only_true_callers(const struct ev5_unwinder *unwinder, size_t *left, bool *has_gap)
{
	*left = calls.count;
	ev5_each(caller, &unwinder->callers) {
		*has_gap |= caller->may_skip;
		while (*has_gap && *left && calls.at[*left - 1].returns_to != caller->address)
			--*left;
		if (!*left || calls.at[--*left].returns_to != caller->address)
			return false;
	}
	return true;
}

/* The compiled rules, which the module goes by, must give what libdw does. */
static bool unwind_both_ways(struct ev5_unwinder *unwinder, const struct ev5_process *process, const struct ev5prof_sample *sample, u64 pc)
{
	static struct ev5_caller slow[DEPTH];
	size_t count, rules;
	bool is_whole, is_same;

	unwinder->spurns_blocks = true;
	is_whole = ev5_unwind(unwinder, process, sample, pc);
	count = unwinder->callers.count;
	memcpy(slow, unwinder->callers.at, count * sizeof(*slow));
	unwinder->spurns_blocks = false;
	rules = unwinder->slow_walks;
	is_same = ev5_unwind(unwinder, process, sample, pc) == is_whole && unwinder->callers.count == count;
	for (size_t i = 0; is_same && i < count; i++)
		is_same = slow[i].address == unwinder->callers.at[i].address;
	counts.compiled += rules == unwinder->slow_walks;
	counts.wrong += !is_same;
	if (!is_same)
		fprintf(stderr, "wrong by the compiled rules at 0x%llx\n", pc);
	return is_whole;
}

static void judge(struct ev5_unwinder *unwinder, const struct ev5_process *process, const struct user_regs_struct *registers, u64 top)
{
	bool is_whole = unwind_both_ways(unwinder, process, take_sample(registers, top), registers->rip), has_gap = false;
	size_t left;
	bool is_true = has_only_true_callers(unwinder, &left, &has_gap), agrees = libunwind_agrees(unwinder);
	const struct ev5_area *area = ev5_process_area(process, registers->rip);
	const char *verdict = NULL;

	is_whole &= !has_gap;
	if (is_whole && (is_true ? !left : agrees)) {
		counts.whole++;
		counts.as_libunwind += agrees;
	} else if (!is_whole && (is_true || agrees)) {
		counts.marked++;
		verdict = "marked";
	} else {
		counts.wrong++;
		verdict = "wrong";
	}
	if (verdict && area && area->object)
		fprintf(stderr, "%s at %s+0x%llx, with %zu of %zu callers\n", verdict, area->object->path,
			registers->rip - area->start + area->offset, unwinder->callers.count, calls.count);
}

static void follow_calls(const struct user_regs_struct *before, const struct user_regs_struct *now)
{
	u64 pushed = 0;

	while (calls.count && calls.at[calls.count - 1].slot < now->rsp)
		calls.count--;
	if (now->rsp == before->rsp - sizeof(u64) && read_memory(&pushed, now->rsp, sizeof(pushed)) &&
	    pushed - before->rip - 1 < LONGEST_CALL && pushed != now->rip)
		*ev5_push(&calls) = (struct call){ now->rsp, pushed };
}

static bool step(struct user_regs_struct *registers)
{
	int status;

	return !ptrace(PTRACE_SINGLESTEP, child, 0, 0) && waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
	       !ptrace(PTRACE_GETREGS, child, 0, registers);
}

static void launch(char **command, struct user_regs_struct *registers)
{
	child = fork();
	if (!child) {
		personality(ADDR_NO_RANDOMIZE);
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		if (freopen("/dev/null", "w", stdout))
			execvp(*command, command);
		_exit(127);
	}
	waitpid(child, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL);
	ptrace(PTRACE_GETREGS, child, 0, registers);
}

/* The loader takes a million steps over a C++ program. */
static void run_to_entry(struct user_regs_struct *registers)
{
	FILE *vector = fopen(ev5_words("/proc/%d/auxv", child).text, "r");
	u64 pair[2] = {};
	long code;

	while (vector && pair[0] != AT_ENTRY && fread(pair, sizeof(pair), 1, vector))
		;
	code = ptrace(PTRACE_PEEKTEXT, child, pair[1], 0);
	ptrace(PTRACE_POKETEXT, child, pair[1], BREAKPOINT);
	ptrace(PTRACE_CONT, child, 0, 0);
	waitpid(child, NULL, 0);
	ptrace(PTRACE_POKETEXT, child, pair[1], code);
	ptrace(PTRACE_GETREGS, child, 0, registers);
	registers->rip = pair[1];
	ptrace(PTRACE_SETREGS, child, 0, registers);
}

int main(int argc, char **argv)
{
	static const struct ev5_lookups lookups = { ev5_proc_describe, .open_mapped = open_mapped };
	struct ev5_producer producer = { .lookups = &lookups, .arch = ev5_native_arch() };
	struct ev5_profile profile;
	struct ev5_objects objects = { &profile, &producer, .images.profile = &profile };
	struct ev5_unwinder unwinder = { &objects, producer.arch, DEPTH, STACK_BYTES };
	struct user_regs_struct before = {}, now;
	struct ev5_tasks tasks = { &objects };
	struct ev5_map seen = {};
	u64 top;

	if (argc < 4)
		return 2;
	ev5_profile_init(&profile);
	launch(argv + 3, &before);
	if (!strcmp(argv[2], "entry"))
		run_to_entry(&before);
	top = before.rsp + 2 * sizeof(u64);
	for (long left = strtol(argv[1], NULL, 0); left-- && step(&now); before = now) {
		follow_calls(&before, &now);
		if ((*ev5_map_at(&seen, now.rip, 0))++)
			continue;
		if (!ev5_process_area(ev5_tasks_find(&tasks, child, child)->process, now.rip))
			ev5_tasks_apply(&tasks, &(struct ev5_change){ .kind = EV5_CHANGE_FOUND, .pid = child });
		judge(&unwinder, ev5_tasks_process(&tasks, child), &now, top);
	}
	printf("{ \"whole\": %zu, \"as_libunwind\": %zu, \"marked\": %zu, \"wrong\": %zu, \"compiled\": %zu }\n",
	       counts.whole, counts.as_libunwind, counts.marked, counts.wrong, counts.compiled);
	return 0;
}
