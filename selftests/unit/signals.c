// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recorder's command sees each signal once, on a real terminal. The test plays the shell's
 * user. The command is this program again, which tells by a letter each thing that it sees.
 */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include "recording/signals.h"
#include "unit.h"

#define TOLD		9
#define PATIENCE_MS	20000
/* Several times as long as a signal takes to be passed on. */
#define SILENCE_MS	200

/* With a pipe as its output, a recorder keeps the terminal. */
enum setting { ON_TERMINAL = 0, IN_PIPELINE = 1, IGNORING_INTERRUPTS = 2 };

static struct {
	int terminal;
	int told;
	pid_t shell;
	pid_t recorder;
} job;

static void tell(char letter)
{
	if (write(TOLD, &letter, 1) != 1)
		_exit(EXIT_FAILURE);
}

static void tell_signal(int number)
{
	tell(number == SIGINT ? 'I' : number == SIGTERM ? 'T' : number == SIGHUP ? 'H' :
	     number == SIGQUIT ? 'Q' : 'U');
}

/* Tells each line's first letter, and ends at one that begins with a full stop. */
static int be_command(const char *kind)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1 };
	char line[16];

	if (strstr(kind, "own-group"))
		setpgid(0, 0);
	if (strstr(kind, "unstoppable"))
		signal(SIGTSTP, SIG_IGN);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (signal(numbers[i], tell_signal) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
	alarm(60);
	tell('r');
	while (strstr(kind, "deaf"))
		pause();
	while (read(STDIN_FILENO, line, sizeof(line)) > 0 && *line != '.')
		tell(*line);
	return 7;
}

static int be_recorder(char *const *argv, enum setting setting)
{
	struct ev5_signals signals;
	struct ev5_command command;
	struct ev5_orphans orphans;
	int ends[2];

	setpgid(0, 0);
	tcsetpgrp(STDIN_FILENO, getpid());
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, number == SIGINT && setting & IGNORING_INTERRUPTS ? SIG_IGN : SIG_DFL);
	if (setting & IN_PIPELINE && !pipe(ends))
		dup2(ends[1], STDOUT_FILENO);
	if (ev5_signals_take(&signals, true) ||
	    ev5_command_spawn(&command, argv, &signals.inheritance, STDOUT_FILENO) ||
	    ev5_command_release(&command) ||
	    !ev5_signals_await(&signals, &command, ev5_now() + 60 * NS_PER_S))
		return EXIT_FAILURE;
	orphans = ev5_command_orphans(&command);
	if (orphans.count)
		dprintf(TOLD, "%zu %s", orphans.count, orphans.name);
	ev5_signals_close(&signals);
	return command.status;
}

/* Tells its job's id, then Z whenever that stops, and then puts it into the foreground again. */
static int be_shell(char *const *argv, enum setting setting)
{
	int status;
	pid_t pid;

	signal(SIGTTOU, SIG_IGN);
	pid = fork();
	if (!pid) {
		pid = getpid();
		_exit(write(TOLD, &pid, sizeof(pid)) < 0 ? EXIT_FAILURE : be_recorder(argv, setting));
	}
	while (waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status)) {
		tcsetpgrp(STDIN_FILENO, pid);
		kill(-pid, SIGCONT);
		tell('Z');
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static void hear(void *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(poll(&(struct pollfd){ job.told, POLLIN }, 1, PATIENCE_MS), 1);
		assert_int_equal(read(job.told, (char *)bytes + i, 1), 1);
	}
}

static void expect(const char *letters)
{
	char heard[32] = "";

	hear(heard, strlen(letters));
	assert_string_equal(heard, letters);
}

static void expect_only(const char *letters)
{
	expect(letters);
	assert_int_equal(poll(&(struct pollfd){ job.told, POLLIN }, 1, SILENCE_MS), 0);
}

static void start_program(char *const *argv, enum setting setting)
{
	int ends[2], inner;

	assert_int_equal(pipe2(ends, O_CLOEXEC) ?: openpty(&job.terminal, &inner, NULL, NULL, NULL), 0);
	job.shell = fork();
	if (!job.shell) {
		close(job.terminal);
		if (login_tty(inner) || dup2(ends[1], TOLD) < 0 || fcntl(TOLD, F_SETFD, 0))
			_exit(EXIT_FAILURE);
		_exit(be_shell(argv, setting));
	}
	close(inner);
	close(ends[1]);
	job.told = ends[0];
	hear(&job.recorder, sizeof(job.recorder));
}

static void start(char *kind, enum setting setting)
{
	start_program((char *[]){ "/proc/self/exe", kind, NULL }, setting);
	expect("r");
}

static void type(const char *keys)
{
	assert_int_equal(write(job.terminal, keys, strlen(keys)), strlen(keys));
}

static void expect_status(int wanted)
{
	int status;

	assert_int_equal(waitpid(job.shell, &status, 0), job.shell);
	assert_int_equal(status, W_EXITCODE(wanted, 0));
	close(job.terminal);
	close(job.told);
}

static void finish(void)
{
	type(".\n");
	expect_status(7);
}

/* A deaf command cannot be told to end, but it has no handler for this signal. */
static void finish_by_signal(void)
{
	kill(job.recorder, SIGUSR2);
	expect_status(128 + SIGUSR2);
}

static void each_ctrl_c_arrives_once_and_the_status_is_the_commands(void **state)
{
	start("plain", ON_TERMINAL);
	type("\003");
	expect_only("I");
	type("\003");
	expect_only("I");
	type("\034");
	expect_only("Q");
	finish();
}

static void a_signal_to_the_group_or_to_the_recorder_arrives_once(void **state)
{
	start("plain", ON_TERMINAL);
	kill(-job.recorder, SIGTERM);
	expect_only("T");
	kill(job.recorder, SIGTERM);
	expect_only("T");
	kill(-job.recorder, SIGHUP);
	expect_only("H");
	kill(job.recorder, SIGUSR1);
	expect_only("U");
	finish();
}

static void signals_reach_a_command_in_a_group_of_its_own(void **state)
{
	start("deaf own-group", IN_PIPELINE);
	type("\003");
	expect_only("I");
	type("\003");
	expect("I");
	kill(-job.recorder, SIGTERM);
	expect_only("T");
	assert_int_equal(tcgetpgrp(job.terminal), job.recorder);
	type("\032");
	expect("Z");
	type("\034");
	expect("Q");
	finish_by_signal();
}

static void a_command_in_a_group_of_its_own_can_read_the_terminal(void **state)
{
	start("own-group", ON_TERMINAL);
	type("a\n");
	expect("a");
	type("\003");
	expect_only("I");
	type("\032");
	expect("Z");
	type("b\n");
	expect("b");
	finish();
}

static void ctrl_c_ends_what_timeout_runs(void **state)
{
	for (enum setting setting = ON_TERMINAL; setting <= IN_PIPELINE; setting++) {
		start_program((char *[]){ "timeout", "30", "sh", "-c", "printf r >&9; exec sleep 30", NULL },
			      setting);
		expect("r");
		type("\003");
		expect_status(128 + SIGINT);
	}
}

static void ctrl_z_stops_the_job_only_if_it_stops_the_command(void **state)
{
	start("plain", ON_TERMINAL);
	type("\032");
	expect_only("Z");
	finish();
	start("unstoppable", ON_TERMINAL);
	type("\032");
	expect_only("");
	finish();
}

static void a_scripts_background_job_outlasts_ctrl_c_but_not_a_kill(void **state)
{
	start("plain", IGNORING_INTERRUPTS);
	type("\003");
	expect_only("");
	kill(job.recorder, SIGINT);
	expect("T");
	finish();
}

/* The two cats end when the test closes the terminal. */
static void what_a_command_leaves_running_is_found(void **state)
{
	static char script[] =
		"exec 3<&0; for i in 1 2; do setsid cat <&3 & until grep -qx cat /proc/$!/comm; do :; done; done";

	start_program((char *[]){ "sh", "-c", script, NULL }, ON_TERMINAL);
	expect("2 cat");
	expect_status(0);
}

static void children_that_have_ended_are_not_left_behind(void **state)
{
	char letter;

	start_program((char *[]){ "sh", "-c", "(true &) | cat; exit 3", NULL }, ON_TERMINAL);
	assert_int_equal(read(job.told, &letter, 1), 0);
	expect_status(3);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		T(each_ctrl_c_arrives_once_and_the_status_is_the_commands),
		T(a_signal_to_the_group_or_to_the_recorder_arrives_once),
		T(signals_reach_a_command_in_a_group_of_its_own),
		T(a_command_in_a_group_of_its_own_can_read_the_terminal),
		T(ctrl_c_ends_what_timeout_runs),
		T(ctrl_z_stops_the_job_only_if_it_stops_the_command),
		T(a_scripts_background_job_outlasts_ctrl_c_but_not_a_kill),
		T(what_a_command_leaves_running_is_found),
		T(children_that_have_ended_are_not_left_behind),
	};

	return argc > 1 ? be_command(argv[1]) : !!cmocka_run_group_tests(tests, NULL, NULL);
}
