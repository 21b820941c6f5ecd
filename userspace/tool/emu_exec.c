// SPDX-License-Identifier: GPL-2.0-only
/* emu exec: profiles an Alpha program on the model of the core. */
#include <signal.h>
#include <unistd.h>

#include "emu.h"
#include "producer/alpha.h"
#include "recording/signals.h"
#include "recording_options.h"

/* Where Debian's cross toolchain has the Alpha's libraries. */
#define DEFAULT_SYSROOT	"/usr/alpha-linux-gnu"

enum { OPTION_STAT = OPTION_FIRST_AFTER_RECORDING, OPTION_DEVICE, OPTION_SYSROOT };

struct execution {
	struct ev5_watcher watcher;
	struct ev5_recording recording;
	struct alpha_program program;
	bool shows_totals;
	bool json;
	bool feeds_module;
	struct alpha_machine *machine;
	struct ev5_account totals;
};

static volatile sig_atomic_t caught_signal;

static int take_option(struct execution *execution, int option)
{
	execution->json |= option == OPTION_JSON;
	execution->shows_totals |= option == OPTION_JSON || option == OPTION_STAT;
	execution->feeds_module |= option == OPTION_DEVICE;
	if (option == OPTION_SYSROOT)
		execution->program.sysroot = optarg;
	return option == OPTION_JSON || option >= OPTION_STAT ? 0 : take_recording_option(&execution->recording, option);
}

static int parse(struct execution *execution, int argc, char **argv)
{
	static const struct option options[] = {
		{ "source", required_argument, NULL, 's' }, { "output", required_argument, NULL, 'o' },
		{ "values", no_argument, NULL, OPTION_VALUES }, { "no-jitter", no_argument, NULL, OPTION_NO_JITTER },
		{ "max-depth", required_argument, NULL, OPTION_MAX_DEPTH }, { "stat", no_argument, NULL, OPTION_STAT },
		{ "device", no_argument, NULL, OPTION_DEVICE }, { "sysroot", required_argument, NULL, OPTION_SYSROOT }, JSON_OPTION, {}
	};
	int option;

	while ((option = next_option(argc, argv, "+s:e:c:F:o:g", options)) != OPTION_END)
		if (take_option(execution, option))
			return -1;
	if (optind == argc)
		return ev5_misuse("name an Alpha program: ev5prof emu exec -- PROGRAM [ARG]...");
	execution->program.path = argv[optind];
	execution->program.argv = argv + optind;
	if (complete_sampling(&execution->recording))
		return -1;
	if (execution->recording.sampling.config.flags & EV5PROF_CONFIG_NO_USER)
		return ev5_misuse("the model has no kernel mode to sample");
	return 0;
}

static void catch_signal(int number)
{
	caught_signal = number;
}

/* Without SA_RESTART, so that a read or a sleep of the program's returns. Its writes fail, and it gets their signals from that. */
static void take_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (signal(numbers[i], SIG_IGN) != SIG_IGN)
			sigaction(numbers[i], &(struct sigaction){ .sa_handler = catch_signal }, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static int pass_signal_on(struct ev5_watcher *watcher, unsigned int readable)
{
	int number = __atomic_exchange_n(&caught_signal, 0, __ATOMIC_RELAXED);

	if (number)
		alpha_send_signal(&((struct execution *)watcher)->machine->process, number);
	return 0;
}

static int run_session(struct execution *execution, struct ev5_session *session)
{
	char *line = ev5_command_line(execution->program.argv);

	ev5_profile_set_text(ev5_session_profile(session), EV5_FACT_COMMAND, line);
	free(line);
	take_signals();
	if (ev5_session_start(session) || ev5_session_write_rows(session) || ev5_session_publish(session) ||
	    ev5_session_run(session, &execution->watcher) || ev5_session_stop(session) || ev5_session_finish(session))
		return -1;
	execution->totals = ev5_session_account(session, 0);
	return 0;
}

/* The program's output must not land in the profile. */
static int profile(struct execution *execution)
{
	const char *output = execution->recording.output;
	struct ev5_producer *producer = NULL;
	struct ev5_session *session = NULL;
	int err = alpha_machine_load(&execution->machine, &execution->program) ?:
		  alpha_inherit_files(&execution->machine->process, ev5_path_is_descriptor(output, STDOUT_FILENO) ? STDERR_FILENO : STDOUT_FILENO) ?:
		  ev5_alpha_open(&producer, &execution->recording.sampling, execution->machine, execution->feeds_module) ?:
		  ev5_session_open(&session, producer, output, NULL) ?: run_session(execution, session);

	err = ev5_session_close(session) ?: err;
	ev5_producer_close(producer);
	return err;
}

/* With JSON, that is all that is said of a program that has ended in order. */
static int conclude(const struct execution *execution)
{
	const struct alpha_process *process = &execution->machine->process;

	if (execution->shows_totals)
		print_model_totals(execution->machine->core.events, execution->json);
	if (process->failure)
		return ev5_fail("%s was stopped %s", execution->program.path, process->failure);
	if (process->killed_by && process->killed_by != SIGINT && process->killed_by != SIGPIPE && !execution->json)
		say(ev5_words("the program was ended by a signal: %s", strsignal(process->killed_by)).text);
	if (!execution->json)
		say_totals(&execution->totals, execution->recording.output);
	return process->killed_by ? 128 + process->killed_by : process->status;
}

int emu_exec(int argc, char **argv)
{
	struct execution execution = {
		{ { -1, -1 }, .step = pass_signal_on }, .recording.sampling.start_flags = EV5PROF_START_JITTER,
		.program = { .environment = environ, .sysroot = getenv("QEMU_LD_PREFIX") ?: DEFAULT_SYSROOT },
	};
	int status = parse(&execution, argc, argv) ?: profile(&execution) ?: conclude(&execution);
	bool was_interrupted = status > 0 && execution.machine->process.killed_by == SIGINT;

	alpha_machine_free(execution.machine);
	if (was_interrupted)
		ev5_raise(SIGINT);
	return status;
}
