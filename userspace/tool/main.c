// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "terminal.h"
#include "tool.h"

#define EXIT_MISUSE	2
/* As a shell reports an end by SIGPIPE. */
#define EXIT_UNREAD	(128 + SIGPIPE)
#define MAX_OPTIONS	48

static const struct command *const commands[] = {
	&record_command, &stat_command, &report_command, &annotate_command, &values_command, &diff_command,
	&script_command, &export_command, &archive_command, &top_command, &collector_command, &list_command,
	&query_command, &set_command, &start_command, &stop_command, &status_command, &dump_command, &check_command, &emu_command,
};

static const struct command *current;

void say(const char *text)
{
	char *escaped = ev5_escape(text, ""), *line = ev5_format("ev5prof: %s\n", escaped);

	/* A recorder has blocked the signals that would end a plain write to a stalled pipe. */
	ev5_draft_write(&(struct ev5_draft){ .fd = STDERR_FILENO }, line, strlen(line));
	free(line);
	free(escaped);
}

static void set_option_error(int option, const char *word)
{
	/* Within a group of letters, @word is still the one before. */
	bool is_long = !strncmp(word, "--", 2) && (option == ':' || !optopt || optopt >= OPTION_JSON);
	struct ev5_words name = is_long ? ev5_words("%s", word) : ev5_words("-%c", optopt);
	const char *advice = option == ':' ? NULL : perf_habit(current->name, name.text);

	if (advice)
		ev5_set_error(true, "%s is perf's option: %s", name.text, advice);
	else
		ev5_set_error(true, "%s %s; see 'ev5prof %s --help'", name.text,
			      option == ':' ? "needs a value" : "is no option here", current->name);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	struct option all[MAX_OPTIONS + 1] = { { "help", no_argument, NULL, 'h' } };
	bool in_order = *letters == '+';
	int option;

	for (size_t i = 0; i < MAX_OPTIONS - 1 && options[i].name; i++)
		all[i + 1] = options[i];
	option = getopt_long(argc, argv,
			     ev5_words("%s:h%s", in_order ? "+" : "", letters + in_order).text, all, NULL);
	if (option == 'h') {
		printf("usage: ev5prof %s", current->usage);
		exit(EXIT_SUCCESS);
	}
	if (option != ':' && option != OPTION_BAD)
		return option;
	set_option_error(option, argv[optind - 1]);
	return OPTION_BAD;
}

int parse_flag(int argc, char **argv, const char *name, bool *flag)
{
	const struct option options[] = { { name, no_argument, NULL, OPTION_FIRST_OWN }, {} };
	int option;

	while ((option = next_option(argc, argv, "", options)) == OPTION_FIRST_OWN && flag)
		*flag = true;
	return option == OPTION_END ? 0 : -1;
}

int expect_arguments(int argc, char **argv, int least, int most)
{
	if (argc - optind > most)
		return ev5_misuse("'%s' is one argument too many; see 'ev5prof %s --help'",
				  argv[optind + most], current->name);
	if (argc - optind < least)
		return ev5_misuse("an argument is missing: ev5prof %.*s",
				  (int)strcspn(current->usage, "\n"), current->usage);
	return 0;
}

/* The index of @text among @choices, or -1. */
int parse_choice(const char *text, const char *what, const char *const *choices, size_t count)
{
	struct ev5_words list = {};

	for (size_t i = 0; i < count; i++) {
		if (!strcasecmp(text, choices[i]))
			return (int)i;
		list = ev5_words("%s%s%s", list.text, !i ? "" : i + 1 < count ? ", " : " or ",
				 choices[i]);
	}
	return ev5_misuse("%s takes %s, not '%s'", what, list.text, text);
}

static void print_commands(FILE *out)
{
	fputs("usage: ev5prof COMMAND [OPTION]...\n\n", out);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nTo begin: ev5prof record -- COMMAND; ev5prof report\n"
	      "Every command has --help, and ev5prof has --version.\n", out);
}

static int dispatch(int argc, char **argv)
{
	struct ev5_nearest nearest = { .typed = argv[0] };
	const char *advice = perf_habit("ev5prof", argv[0]);

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		current = commands[i];
		ev5_nearest_try(&nearest, current->name);
		if (strcmp(argv[0], current->name) != 0)
			continue;
		/* These two do it themselves, once their command has been spawned. */
		if (current != &record_command && current != &stat_command)
			allow_many_files();
		return current->run(argc, argv);
	}
	if (advice)
		return ev5_misuse("'%s' is perf's command: %s", argv[0], advice);
	return ev5_misuse("no command '%s'; nearest: %s (see 'ev5prof --help')", argv[0],
			  nearest.names);
}

static bool is_one_of(const char *word, const char *letter, const char *name)
{
	return !strcmp(word, letter) || !strcmp(word, name) || !strcmp(word, name + strlen("--"));
}

static int run(int argc, char **argv)
{
	if (!argc) {
		print_commands(stderr);
		return EXIT_MISUSE;
	}
	if (is_one_of(argv[0], "-V", "--version")) {
		printf("ev5prof %s (ABI %d, file format %d)\n", EV5PROF_VERSION, EV5PROF_ABI_VERSION,
		       EV5_FILE_VERSION);
		return 0;
	}
	if (!is_one_of(argv[0], "-h", "--help"))
		return dispatch(argc, argv);
	if (argc > 1 && *argv[1] != '-')
		return dispatch(2, (char *[]){ argv[1], "--help", NULL });
	print_commands(stdout);
	return 0;
}

/* Where SIGPIPE is ignored, as under systemd, writes fail instead. */
static bool reader_has_left(void)
{
	struct pollfd output = { STDOUT_FILENO };

	return poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP);
}

static void end_without_memory(void)
{
	fputs("ev5prof: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	int status;

	ev5_front = (struct ev5_front){
		.word = add_way_out, .width = terminal_width, .has_colour = terminal_has_colour,
		.out_of_memory = end_without_memory,
	};
	enable_progress();
	status = run(argc - 1, argv + 1);
	ev5_progress_end();
	if ((fflush(stdout) || ferror(stdout)) && !status) {
		status = ev5_fail("cannot write the output: %s", strerror(errno));
		if (reader_has_left())
			return EXIT_UNREAD;
	}
	if (status >= 0)
		return status;
	say(ev5_error());
	return ev5_error_is_misuse() ? EXIT_MISUSE : EXIT_FAILURE;
}
