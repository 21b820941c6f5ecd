// SPDX-License-Identifier: GPL-2.0-only
/* What the commands ask of the files that they write; base/draft.c does the writing. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "producer/perf_data.h"
#include "tool.h"

#define PRIVATE		0600
#define READ_BY_ALL	0044

static const char *volatile unfinished;

static void remove_unfinished(int number)
{
	if (unfinished)
		unlink(unfinished);
	signal(number, SIG_DFL);
	raise(number);
}

static void remove_on_signals(const char *path)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };

	unfinished = path;
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (signal(numbers[i], remove_unfinished) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
	/* A limit on the file's size is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
}

enum profile_kind kind_of_profile(const char *path)
{
	char start[sizeof(EV5_FILE_MAGIC)] = {};
	int fd = ev5_open_regular(AT_FDCWD, path, 0);
	bool has_start = fd >= 0 && read(fd, start, sizeof(start) - 1) > 0;

	if (fd >= 0)
		close(fd);
	if (has_start && !strcmp(start, EV5_FILE_MAGIC))
		return OWN_PROFILE;
	if (has_start && !strcmp(start, EV5_ARCHIVE_MAGIC))
		return ARCHIVED_PROFILE;
	return ev5_is_perf_magic(start) ? PERFS_PROFILE : NO_PROFILE;
}

/* The output may get another group than the profile has, so a group's rights alone are not passed on. */
static mode_t mode_after(const char *profile)
{
	struct stat file;

	if (!strcmp(profile, "-") || stat(profile, &file) || !S_ISREG(file.st_mode) ||
	    (file.st_mode & READ_BY_ALL) != READ_BY_ALL)
		return PRIVATE;
	return file.st_mode | PRIVATE;
}

/* The most that a file may grant which is made from these profiles, or with none from the default one. */
static mode_t output_mode(const char *const *profiles, size_t count)
{
	mode_t mode = count ? DEFFILEMODE : DEFFILEMODE & mode_after(EV5_DEFAULT_FILE);

	for (size_t i = 0; i < count; i++)
		mode &= mode_after(profiles[i]);
	return mode;
}

static int prepare_file(struct output *output, mode_t mode)
{
	const struct ev5_path_end *end = &output->draft.end;
	mode_t mask = umask(0);

	umask(mask);
	remove_on_signals(output->draft.name);
	if (end->status.st_mode && access(end->path, W_OK))
		return ev5_fail_to_write(output->path, errno);
	fchmod(output->draft.fd, mode & (end->status.st_mode ?: ~mask));
	return 0;
}

static bool is_input(const char *path, const struct ev5_names *inputs)
{
	struct stat output, input;

	ev5_each(name, inputs)
		if (!stat(path, &output) && !(strcmp(*name, "-") ? stat(*name, &input) : fstat(STDIN_FILENO, &input)) &&
		    S_ISREG(input.st_mode) && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
			return true;
	return false;
}

/* @inputs is NULL for a file that is not made from profiles. */
int output_open(struct output *output, const char *path, const struct ev5_names *inputs, bool is_secret)
{
	mode_t mode = is_secret ? PRIVATE : inputs ? output_mode(inputs->at, inputs->count) : DEFFILEMODE;

	*output = (struct output){ .file = stdout };
	if (!path)
		return 0;
	if (strcmp(path, "-") != 0) {
		if (kind_of_profile(path) == OWN_PROFILE || (inputs && is_input(path, inputs)))
			return ev5_fail("%s is a profile itself: choose another name with -o", path);
		if (ev5_draft_open(&output->draft, path))
			return ev5_blame(EV5_BAD_OUTPUT, "");
		output->path = path;
		if ((output->draft.name && prepare_file(output, mode)) || ev5_draft_buffer(&output->draft))
			return output_close(output, ev5_blame(EV5_BAD_OUTPUT, ""));
		output->file = output->draft.file;
	}
	ev5_restrict_new_file(fileno(output->file), mode);
	return 0;
}

int output_close(struct output *output, int err)
{
	if (!output->path)
		return err;
	unfinished = NULL;
	err = err ?: (output->keep_old ? ev5_draft_publish : ev5_draft_replace)(&output->draft);
	return ev5_draft_close(&output->draft) ?: err;
}

int check_profile_output(const char *path)
{
	if (!*path)
		return ev5_misuse("a profile needs the name of a file, or - for standard output");
	if (ev5_path_is_descriptor(path, STDOUT_FILENO) && isatty(STDOUT_FILENO))
		return ev5_misuse("a profile is not for a terminal: name a file, or send standard output to one or to a pipe");
	if (ev5_path_is_descriptor(path, STDERR_FILENO))
		return ev5_misuse("standard error goes to the same place as the profile, and would damage it: send it elsewhere");
	if (ev5_path_is_descriptor(path, STDOUT_FILENO))
		ev5_restrict_new_file(STDOUT_FILENO, PRIVATE);
	return 0;
}
