// SPDX-License-Identifier: LGPL-2.1-or-later
/* The calls about the process itself, and about a machine that has nothing else to do. */
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "alpha/parameters.h"
#include "alpha/syscalls.h"

/* Each run begins as the year 2000 does. */
#define FIRST_DATE		946684800ULL
#define MEMORY_BYTES		(4ULL << 30)
#define LIMIT_OF_FILES		6
#define MAX_RANDOM_BYTES	(32U << 20)

/* Of osf_getsysinfo(2) and osf_setsysinfo(2), and the places in their control word of what the FPCR has too. */
#define GET_IEEE_CONTROL	45
#define SET_IEEE_CONTROL	14
#define RAISE_EXCEPTION		1001
#define CONTROL_TRAPS		1
#define CONTROL_STATUS		17
#define CONTROL_DENORMALS	(1U << 12)
#define CONTROL_UNDERFLOW	(1U << 13)

static s64 leave(struct alpha_process *process, const u64 *args)
{
	process->status = (u8)args[0];
	process->has_ended = true;
	return 0;
}

static s64 succeed(struct alpha_process *process, const u64 *args)
{
	return 0;
}

/* The C library does without these. */
static s64 decline(struct alpha_process *process, const u64 *args)
{
	return -ENOSYS;
}

/* These calls give a second result in a4. */
static s64 give_two(struct alpha_process *process, u32 first, u32 second)
{
	process->cpu.registers[ALPHA_A4] = second;
	return first;
}

static s64 give_process_ids(struct alpha_process *process, const u64 *args)
{
	return give_two(process, ALPHA_PID, 1);
}

static s64 give_users(struct alpha_process *process, const u64 *args)
{
	return give_two(process, getuid(), geteuid());
}

static s64 give_groups(struct alpha_process *process, const u64 *args)
{
	return give_two(process, getgid(), getegid());
}

static s64 give_id(struct alpha_process *process, const u64 *args)
{
	return ALPHA_PID;
}

static s64 give_parent(struct alpha_process *process, const u64 *args)
{
	return 1;
}

static s64 wait_or_wake(struct alpha_process *process, const u64 *args)
{
	u32 operation = args[1] & FUTEX_CMD_MASK, value;

	if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
		return 0;
	if (!alpha_get(process, args[0], &value, sizeof(value)) && value != (u32)args[2])
		return -EAGAIN;
	return alpha_give_up(process, "the system call futex waits for another thread, and there is none");
}

static u64 cpu_ns(const struct alpha_process *process)
{
	return *process->cpu.cycles * NS_PER_US / ALPHA_CLOCK_MHZ;
}

static u64 clock_ns(const struct alpha_process *process, int clock)
{
	if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
		return cpu_ns(process);
	return cpu_ns(process) + process->slept_ns + (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? FIRST_DATE * NS_PER_S : 0);
}

static s64 put_time(struct alpha_process *process, u64 address, u64 ns, u64 unit)
{
	return alpha_put(process, address, (u64[]){ ns / NS_PER_S, ns % NS_PER_S / unit }, 2 * sizeof(u64));
}

static s64 read_clock(struct alpha_process *process, const u64 *args)
{
	return put_time(process, args[1], clock_ns(process, (int)args[0]), 1);
}

static s64 tell_resolution(struct alpha_process *process, const u64 *args)
{
	return put_time(process, args[1], NS_PER_US / ALPHA_CLOCK_MHZ, 1);
}

static s64 tell_date(struct alpha_process *process, const u64 *args)
{
	return put_time(process, args[0], clock_ns(process, CLOCK_REALTIME), NS_PER_US) ?: alpha_put(process, args[1], &(u64){ 0 }, sizeof(u64));
}

static s64 tell_usage(struct alpha_process *process, const u64 *args)
{
	return alpha_put(process, args[1], &(struct rusage){}, sizeof(struct rusage)) ?:
	       put_time(process, args[1], (int)args[0] == RUSAGE_CHILDREN ? 0 : cpu_ns(process), NS_PER_US);
}

static s64 tell_ticks(struct alpha_process *process, const u64 *args)
{
	const u64 times[4] = { cpu_ns(process) * ALPHA_TICKS_PER_SECOND / NS_PER_S };

	return alpha_put(process, args[0], times, sizeof(times)) ?: (s64)(clock_ns(process, CLOCK_MONOTONIC) * ALPHA_TICKS_PER_SECOND / NS_PER_S);
}

/* The host sleeps too, since the program may be waiting for something there. */
static s64 sleep_by_clock(struct alpha_process *process, const u64 *args)
{
	struct timespec given;
	u64 ns;

	if (alpha_get(process, args[2], &given, sizeof(given)))
		return -EFAULT;
	if (given.tv_sec < 0 || (u64)given.tv_nsec >= NS_PER_S)
		return -EINVAL;
	ns = ev5_min(given.tv_sec, UINT32_MAX) * NS_PER_S + given.tv_nsec;
	ns -= args[1] & TIMER_ABSTIME ? ev5_min(ns, clock_ns(process, (int)args[0])) : 0;
	if (nanosleep(&(struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) }, NULL))
		return -errno;
	process->slept_ns += ns;
	return 0;
}

static s64 sleep_for(struct alpha_process *process, const u64 *args)
{
	return sleep_by_clock(process, (u64[]){ CLOCK_MONOTONIC, 0, args[0] });
}

static s64 give_random(struct alpha_process *process, const u64 *args)
{
	u64 size = ev5_min(args[1], MAX_RANDOM_BYTES);

	for (u64 done = 0; done < size; done += sizeof(u64))
		if (!alpha_write(&process->memory, args[0] + done, &(u64){ alpha_random(process) }, ev5_min(size - done, sizeof(u64))))
			return -EFAULT;
	return (s64)size;
}

static s64 name_system(struct alpha_process *process, const u64 *args)
{
	static const struct utsname name = { "Linux", "ev5", "6.1.0", "#1", "alpha" };

	return alpha_put(process, args[0], &name, sizeof(name));
}

static s64 describe_system(struct alpha_process *process, const u64 *args)
{
	/* A struct sysinfo: the time, all memory, free memory, processes, and the unit of memory. */
	const u64 words[14] = { clock_ns(process, CLOCK_MONOTONIC) / NS_PER_S, [4] = MEMORY_BYTES, MEMORY_BYTES, [10] = 1, [13] = 1 };

	return alpha_put(process, args[0], words, sizeof(words));
}

static s64 tell_cpus(struct alpha_process *process, const u64 *args)
{
	return args[1] < sizeof(u64) ? -EINVAL : alpha_put(process, args[2], &(u64){ 1 }, sizeof(u64)) ?: (s64)sizeof(u64);
}

/* The limits cannot be changed. */
static s64 exchange_limit(struct alpha_process *process, const u64 *args)
{
	u64 limit = (u32)args[1] == RLIMIT_STACK ? ALPHA_STACK_BYTES : (u32)args[1] == LIMIT_OF_FILES ? ALPHA_MAX_FILES : RLIM_INFINITY;

	return args[2] ? -EPERM : alpha_put(process, args[3], (u64[]){ limit, limit }, 2 * sizeof(u64));
}

static u64 ieee_control(const struct alpha_process *process)
{
	return process->ieee_control | (process->cpu.fpcr >> ALPHA_FPCR_STATUS & ALPHA_EXCEPTIONS) << CONTROL_STATUS;
}

static s64 get_system_fact(struct alpha_process *process, const u64 *args)
{
	if (args[0] != GET_IEEE_CONTROL)
		return alpha_give_up(process, "the operation %llu of the system call osf_getsysinfo is not supported", args[0]);
	return alpha_put(process, args[1], &(u64){ ieee_control(process) }, sizeof(u64));
}

/* The FPCR has a bit that disables each trap, though not in the control word's order. */
static void set_ieee_control(struct alpha_process *process, u64 control)
{
	static const u8 disabling_bits[] = { 49, 50, 51, 61, 62, 47 };
	struct alpha_cpu *cpu = &process->cpu;
	u64 status = control >> CONTROL_STATUS & ALPHA_EXCEPTIONS, traps = control >> CONTROL_TRAPS & ALPHA_EXCEPTIONS;

	process->ieee_control = control & (ALPHA_EXCEPTIONS << CONTROL_TRAPS | CONTROL_DENORMALS | CONTROL_UNDERFLOW);
	cpu->trapping = (traps & ~ALPHA_INTEGER_OVERFLOW) | (traps & ALPHA_INVALID ? ALPHA_INTEGER_OVERFLOW : 0);
	cpu->fpcr = (cpu->fpcr & (u64)ALPHA_ROUNDING << ALPHA_FPCR_ROUNDING) | status << ALPHA_FPCR_STATUS | (u64)!!status << 63 |
		    (control & CONTROL_DENORMALS ? ALPHA_FPCR_DENORMALS_AS_ZERO : 0) | (control & CONTROL_UNDERFLOW ? ALPHA_FPCR_UNDERFLOW_TO_ZERO : 0);
	for (size_t i = 0; i < COUNT_OF(disabling_bits); i++)
		cpu->fpcr |= (~traps >> i & 1) << disabling_bits[i];
}

static s64 set_system_fact(struct alpha_process *process, const u64 *args)
{
	u64 word;

	if (args[0] != SET_IEEE_CONTROL && args[0] != RAISE_EXCEPTION)
		return alpha_give_up(process, "the operation %llu of the system call osf_setsysinfo is not supported", args[0]);
	if (alpha_get(process, args[1], &word, sizeof(word)))
		return -EFAULT;
	set_ieee_control(process, args[0] == SET_IEEE_CONTROL ? word : ieee_control(process) | (word & ALPHA_EXCEPTIONS << CONTROL_STATUS));
	if (args[0] == RAISE_EXCEPTION && word >> CONTROL_STATUS & process->cpu.trapping)
		process->signals.pending |= alpha_signal_bit(ALPHA_SIGFPE);
	return 0;
}

const struct alpha_syscall alpha_system_calls[] = {
	{ 1, leave }, { 405, leave }, { 20, give_process_ids }, { 24, give_users }, { 47, give_groups }, { 63, give_id }, { 378, give_id },
	{ 411, give_id }, { 532, give_parent }, { 530, NULL, SYS_getegid, "" }, { 531, NULL, SYS_geteuid, "" },
	{ 334, succeed }, { 466, succeed }, { 527, decline }, { 394, wait_or_wake },
	{ 420, read_clock }, { 421, tell_resolution }, { 359, tell_date }, { 364, tell_usage }, { 323, tell_ticks },
	{ 422, sleep_by_clock }, { 340, sleep_for }, { 511, give_random }, { 339, name_system }, { 318, describe_system },
	{ 396, tell_cpus }, { 496, exchange_limit }, { 256, get_system_fact }, { 257, set_system_fact }, {}
};
