// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "collector/series.h"
#include "export/export.h"
#include "profile/file.h"

#define PPROF_SUFFIX	".pb.gz"

static struct ev5_words host_name(void)
{
	struct utsname system = {};

	uname(&system);
	for (char *next = system.nodename; *next; next++)
		if (!isalnum((u8)*next) && *next != '-' && (*next != '.' || next == system.nodename))
			*next = '_';
	return ev5_words("%.64s", system.nodename);
}

/* Frees @path. */
static int open_locked(struct ev5_draft *file, char *path)
{
	int err = ev5_draft_open(file, path);

	if (!err)
		flock(file->fd, LOCK_SH);
	free(path);
	return err;
}

int ev5_series_open(const struct ev5_series *series, struct ev5_draft *file)
{
	struct timespec now;
	char date[32] = "";
	struct tm parts;

	clock_gettime(CLOCK_REALTIME, &now);
	if (gmtime_r(&now.tv_sec, &parts))
		strftime(date, sizeof(date), EV5_SERIES_SECONDS, &parts);
	return open_locked(file, ev5_format("%s/%s-%s.%06lluZ" EV5_SERIES_SUFFIX, series->folder,
					    host_name().text, date, now.tv_nsec / NS_PER_US));
}

int ev5_series_prepare(const struct ev5_series *series)
{
	int folder = ev5_make_folder(series->folder, 0755);
	struct ev5_draft trial;

	if (folder < 0)
		return ev5_fail("%s with --dir", ev5_error());
	close(folder);
	return ev5_series_open(series, &trial) ?: ev5_draft_close(&trial);
}

static int write_pprof(const char *profile, struct ev5_draft *draft)
{
	struct ev5_view_options options = {};
	struct ev5_view view;
	int err;

	*ev5_push(&options.inputs) = profile;
	err = ev5_view_open(&view, &options) ?: ev5_draft_buffer(draft) ?: ev5_export_pprof(&view, draft->file);
	ev5_view_close(&view);
	return err ?: ev5_draft_publish_durably(draft);
}

/* Puts the new file in the place of @file. If it fails, that is published, so nothing is lost. */
static int publish_as_pprof(struct ev5_draft *file)
{
	int stem = (int)(strlen(file->path) - strlen(EV5_SERIES_SUFFIX));
	struct ev5_draft pprof;

	if (!open_locked(&pprof, ev5_format("%.*s" PPROF_SUFFIX, stem, file->path))) {
		if (!write_pprof(file->name, &pprof)) {
			ev5_draft_close(file);
			*file = pprof;
			return 0;
		}
		ev5_draft_close(&pprof);
	}
	ev5_draft_publish_durably(file);
	return -1;
}

/* Not one that another child still writes, or runs the command on. */
static void remove_if_done(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return;
	if (!flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
		unlink(path);
	close(fd);
}

/* A draft that a kill has left counts too. */
static bool is_of_this_host(const char *name)
{
	struct ev5_words host = host_name();
	size_t length = strlen(host.text);

	return !strncmp(name, host.text, length) &&
	       (!fnmatch(EV5_SERIES_TIME EV5_SERIES_SUFFIX "*", name + length, 0) ||
		!fnmatch(EV5_SERIES_TIME PPROF_SUFFIX "*", name + length, 0));
}

static int newest_first(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*b)->d_name, (*a)->d_name);
}

/* Only once the newest is whole, and never that one. */
static void keep_budget(const struct ev5_series *series, const char *newest)
{
	struct dirent **entries = NULL;
	int count = scandir(series->folder, &entries, NULL, newest_first);
	u64 bytes = 0;

	for (int i = 0; i < count; i++) {
		char *path = ev5_format("%s/%s", series->folder, entries[i]->d_name);
		struct stat status;

		if (is_of_this_host(entries[i]->d_name) && !lstat(path, &status) &&
		    S_ISREG(status.st_mode)) {
			bytes += status.st_size;
			if (bytes > series->keep_bytes && strcmp(path, newest) < 0)
				remove_if_done(path);
		}
		free(path);
		free(entries[i]);
	}
	free(entries);
}

/* The name is an argument, so no shell ever reads it as code. */
static int run_command(const char *command, const char *path)
{
	char *script = ev5_format(strchr(command, '$') ? "%s" : "%s \"$1\"", command);
	posix_spawnattr_t attributes;
	int status = 0, cause;
	sigset_t none;
	pid_t pid;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	cause = posix_spawn(&pid, "/bin/sh", NULL, &attributes,
			    (char *[]){ "sh", "-c", script, "sh", (char *)path, NULL }, environ);
	posix_spawnattr_destroy(&attributes);
	free(script);
	if (cause || waitpid(pid, &status, 0) < 0)
		return ev5_fail("cannot run --exec's command: %s", strerror(cause ?: errno));
	if (WIFSIGNALED(status))
		return ev5_fail("--exec's command was ended by signal %d on %s", WTERMSIG(status), path);
	return status ? ev5_fail("--exec's command gave status %d on %s", WEXITSTATUS(status), path) : 0;
}

int ev5_series_add(const struct ev5_series *series, struct ev5_draft *file)
{
	if (series->as_pprof ? publish_as_pprof(file) : ev5_draft_publish_durably(file))
		return -1;
	if (series->keep_bytes)
		keep_budget(series, file->path);
	return series->command ? run_command(series->command, file->path) : 0;
}
