// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stress test. Each round loads the module, lets workers loose on it while processes are
 * killed and a CPU is replugged, checks what is left, and unloads it. The seed fixes each
 * thread's choices; how the threads interleave is up to the machine.
 */
#include <sys/syscall.h>

#include "kselftest.h"
#include "stress.h"

#define WORKERS		4
#define ROUND_NS	(2000 * MS)
#define STEP_US		150000
#define HANG_SECONDS	300
#define OUTPUT_ADDRESS	0x10000000

struct tally *tally;
char *output;

static struct {
	__u64 seed, seconds, ioctls, cycles;
} wanted = { 1, 8, 0, 4 };

static __u64 cycles, replugs, kills, witnessed;

static const char *const parameters[] = {
	"backend=pmu", "backend=emu", "feed=manual", "backend=pmu clock_mhz=2000000",
	"backend=emu clock_mhz=2000000", "backend=pmu fold=0", "backend=emu fold=0",
	"feed=manual fold=0",
};

static pid_t start_worker(int index, int shared)
{
	static const uid_t users[WORKERS] = { 0, 0, ALICE, BOB };
	unsigned long long seed = random_bits(&dice) * 0x9e3779b97f4a7c15ULL | 1;
	pid_t pid = fork();

	MUST(pid >= 0);
	setpgid(pid, 0);
	if (pid)
		return pid;
	dice = seed;
	run_worker(users[index], shared);
}

/* With its children, which come to this process. */
static void end_worker(pid_t pid)
{
	int status;

	kill(-pid, SIGKILL);
	while (waitpid(-pid, &status, 0) > 0)
		if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
			fault("a worker died: %s", strsignal(WTERMSIG(status)));
}

static __u64 sum_all(int fd)
{
	struct records records = collect(fd);
	__u64 sum = sum_counts(records);

	free(records.bytes);
	return sum;
}

/* Listeners that nobody disturbs: one must account for all, and the other must see nothing. */
struct witnesses {
	int root;
	int stranger;
	__u64 counted;
};

static struct witnesses call_witnesses(void)
{
	struct witnesses witnesses = { open_device(), open_as(BOB + 1) };

	MUST(!TRY(witnesses.root, CONFIGURE, config, EV5PROF_CONFIG_TABLE |
		  EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES, 16, 65536,
		  .table_bytes = 16384));
	MUST(!TRY(witnesses.stranger, CONFIGURE, config, .ring_bytes = 65536));
	listen_to_all(witnesses.root);
	listen_to_all(witnesses.stranger);
	return witnesses;
}

static void disturb(pid_t *workers, int shared)
{
	int index = below(WORKERS);

	if (one_in(5)) {
		end_worker(workers[index]);
		workers[index] = start_worker(index, shared);
		kills++;
	} else if (one_in(6) && set_online(false)) {
		usleep(below(STEP_US));
		MUST(set_online(true));
		replugs++;
	}
}

static void hear_witnesses(const struct witnesses *witnesses)
{
	__u64 kept = 0, counted;

	if (module_info(witnesses->root).clients != 2)
		fault("a client has outlived its file");
	for (__u32 source = 0; source <= EV5PROF_RAW2; source++) {
		struct ev5prof_query state = { source };
		bool persists;

		if (CALL(witnesses->root, QUERY, &state))
			continue;
		persists = state.flags & EV5PROF_SOURCE_PERSISTENT;
		if (state.holds != persists)
			fault("a hold on source %u has outlived its file", source);
	}
	/* Persistent holds go on, for the unloading to deal with. */
	MUST(!TRY(witnesses->root, PAUSE, pause, EV5PROF_PAUSED));
	counted = witnesses->counted + sum_all(witnesses->root);
	for (__u32 source = 0; source <= EV5PROF_RAW2; source++)
		if (source < EV5PROF_TABLE_SOURCES || source >= EV5PROF_RAW0)
			kept += totals(witnesses->root, source).kept;
	if (kept != counted)
		fault("%llu samples were kept, and %llu came out", kept, counted);
	if (sum_all(witnesses->stranger))
		fault("a user without processes got samples");
	witnessed += counted;
}

static void run_round(void)
{
	struct witnesses witnesses;
	pid_t workers[WORKERS];
	int shared;

	alarm(HANG_SECONDS);
	MUST(!load_for_group(parameters[cycles % LENGTH(parameters)]));
	witnesses = call_witnesses();
	/* These need idle counters, which the workers will seldom allow. */
	for (int i = 0; i < 8; i++)
		random_call_of(witnesses.root, i % 2 ? EV5PROF_IOC_EMU_WRITE : EV5PROF_IOC_EMU_RATE);
	shared = one_in(2) ? open_device() : open_as(ALICE);
	for (int i = 0; i < WORKERS; i++)
		workers[i] = start_worker(i, shared);
	for (__u64 end = now() + ROUND_NS; now() < end;) {
		usleep(STEP_US);
		witnesses.counted += sum_all(witnesses.root);
		disturb(workers, shared);
	}
	close(shared);
	for (int i = 0; i < WORKERS; i++)
		end_worker(workers[i]);
	hear_witnesses(&witnesses);
	close(witnesses.root);
	close(witnesses.stranger);
	errno = unload();
	if (errno)
		fault("unloading gave %m");
	cycles++;
}

static __u64 ioctls(void)
{
	__u64 sum = 0;

	for (int i = 0; i < CALL_KINDS; i++)
		sum += tally->granted[i] + tally->refused[i];
	return sum;
}

/* A run in which some call never got past its checks would show little. */
static bool all_were_granted(void)
{
	for (int i = 0; i < CALL_KINDS; i++)
		if (!tally->granted[i])
			return false;
	return tally->reads && tally->mappings && tally->forks && witnessed;
}

static void print_progress(__u64 seconds)
{
	ksft_print_msg("seed %llu: %llu s, %llu ioctls, %llu load/unload cycles\n", wanted.seed,
		       seconds, ioctls(), cycles);
}

static void print_details(void)
{
	for (int i = 0; i < CALL_KINDS; i++)
		ksft_print_msg("%-9s %9llu granted %9llu refused\n", call_name(i), tally->granted[i],
			       tally->refused[i]);
	ksft_print_msg("%llu opens, %llu reads, %llu mappings, %llu forks, %llu kills\n",
		       tally->opens, tally->reads, tally->mappings, tally->forks, kills);
	ksft_print_msg("%llu replugs, %llu samples accounted for\n", replugs, witnessed);
}

/*
 * The kernel patches its own code for the first event of a kind and for the last. With two CPUs,
 * QEMU 7.2 can go on running the breakpoint that stood there meanwhile, which is an oops.
 */
static void keep_kernel_code_unpatched(void)
{
	for (int kind = 0; kind <= PERF_COUNT_SW_CGROUP_SWITCHES; kind++) {
		struct perf_event_attr idle = { PERF_TYPE_SOFTWARE, sizeof(idle), kind, .disabled = 1 };

		MUST(syscall(SYS_perf_event_open, &idle, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) >= 0);
	}
}

static void run_rounds(void)
{
	__u64 began = now(), seconds = 0, spare_rounds = 16;

	while (!tally->faults) {
		if (seconds >= wanted.seconds && ioctls() >= wanted.ioctls &&
		    cycles >= wanted.cycles && (all_were_granted() || !spare_rounds--))
			break;
		run_round();
		seconds = (now() - began) / (1000 * MS);
		if (cycles % 25 == 0)
			print_progress(seconds);
	}
	print_details();
	print_progress(seconds);
}

static void parse(int argc, char **argv)
{
	__u64 *values[] = { &wanted.seed, &wanted.seconds, &wanted.ioctls, &wanted.cycles };
	char *end = "";

	for (int i = 1; i < argc && i <= LENGTH(values) && !*end; i++)
		*values[i - 1] = strtoull(argv[i], &end, 10);
	if (*end || argc > LENGTH(values) + 1) {
		fprintf(stderr, "usage: stress [SEED [SECONDS [IOCTLS [CYCLES]]]]\n");
		exit(2);
	}
}

static void hang(int signal)
{
	static const char text[] = "not ok 1 a round has hung\n";

	_exit(1 + (write(STDOUT_FILENO, text, sizeof(text) - 1) < 0));
}

int main(int argc, char **argv)
{
	char rate[16] = {};

	if (!strcmp(argv[0], "idler"))
		return 0;
	parse(argc, argv);
	ksft_print_header();
	if (geteuid() || !getenv("EV5PROF_KO"))
		ksft_exit_skip("needs root, and the module's path in EV5PROF_KO\n");
	ksft_set_plan(1);
	dice = (wanted.seed + 1) * 0x9e3779b97f4a7c15ULL ?: 1;
	tally = mmap(NULL, sizeof(*tally), PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	output = mmap((void *)OUTPUT_ADDRESS, OUTPUT_BYTES, PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	MUST(tally != MAP_FAILED && output != MAP_FAILED && !prctl(PR_SET_CHILD_SUBREAPER, 1));
	signal(SIGALRM, hang);
	/* perf lowers this for good when handlers are slow. */
	MUST(read(open(MAX_SAMPLE_RATE, O_RDONLY), rate, sizeof(rate) - 1) > 0);
	keep_kernel_code_unpatched();
	MUST(!load("backend=emu"));
	seen_layout = own_layout();
	run_rounds();
	write_file(MAX_SAMPLE_RATE, rate);
	ksft_test_result(!tally->faults && all_were_granted(), "stress\n");
	ksft_finished();
}
