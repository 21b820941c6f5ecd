// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/draft.h"
#include "profile/file.h"
#include "tool.h"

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

static bool is_standard_output(const struct stat *file)
{
	struct stat other;

	return !fstat(STDOUT_FILENO, &other) && file->st_dev == other.st_dev &&
	       file->st_ino == other.st_ino;
}

/* By its content, which also covers links and the files of a collector's folder. */
static bool is_profile(const char *path)
{
	char start[sizeof(EV5_FILE_MAGIC)] = {};
	int fd = ev5_open_regular(AT_FDCWD, path, 0);
	bool has_magic = fd >= 0 && read(fd, start, sizeof(start) - 1) > 0 &&
			 !strcmp(start, EV5_FILE_MAGIC);

	if (fd >= 0)
		close(fd);
	return has_magic;
}

static int fail_to_write(const struct output *output)
{
	return ev5_fail("cannot write %s: %s; choose another place with -o", output->path,
			strerror(errno));
}

static char *absolute(const char *path)
{
	char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
	char *whole = ev5_format("%s%s%s", folder ?: "", folder ? "/" : "", path);

	free(folder);
	return whole;
}

/* Beside the file that a link names, so that the link stays one. */
static FILE *open_temporary(struct output *output, mode_t mode)
{
	int fd;

	output->target = realpath(output->path, NULL) ?: absolute(output->path);
	output->temporary = ev5_format("%s.XXXXXX", output->target);
	fd = mkostemp(output->temporary, O_CLOEXEC);
	if (fd < 0)
		return NULL;
	remove_on_signals(output->temporary);
	fchmod(fd, mode);
	return fdopen(fd, "w");
}

int output_open(struct output *output, const char *path, mode_t mode)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	*output = (struct output){ .file = stdout };
	if (!path || !strcmp(path, "-"))
		return 0;
	if (is_profile(path))
		return ev5_fail("%s is a profile itself: choose another name with -o", path);
	output->path = path;
	if (stat(path, &old))
		output->file = open_temporary(output, mode & ~mask);
	else if (!S_ISREG(old.st_mode) || is_standard_output(&old))
		output->file = fopen(path, "ae");
	else
		output->file = access(path, W_OK) ? NULL : open_temporary(output, old.st_mode & mode);
	return output->file ? 0 : output_close(output, fail_to_write(output));
}

static int publish(const struct output *output)
{
	if (output->keep_old && ev5_keep_old(output->target))
		return -1;
	return rename(output->temporary, output->target) ? fail_to_write(output) : 0;
}

int output_close(struct output *output, int err)
{
	if (output->path && output->file && (ferror(output->file) | fclose(output->file)) && !err)
		err = fail_to_write(output);
	if (output->temporary && !err)
		err = publish(output);
	if (unfinished && err)
		unlink(unfinished);
	unfinished = NULL;
	free(output->target);
	free(output->temporary);
	return err;
}
