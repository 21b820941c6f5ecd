// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/draft.h"

#define NAME_TRIES	100
#define READER_WAIT_NS	(60 * NS_PER_S)
#define READER_POLL_MS	20
#define STALL_MS	5000

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && file->st_dev == other.st_dev && file->st_ino == other.st_ino;
}

/* Devices such as /dev/null keep nothing, so nothing is mixed there. */
bool ev5_path_is_descriptor(const char *path, int fd)
{
	struct stat file;

	return !(strcmp(path, "-") ? stat(path, &file) : fstat(STDOUT_FILENO, &file)) &&
	       is_open_as(&file, fd) && (!S_ISCHR(file.st_mode) || isatty(fd));
}

void ev5_restrict_new_file(int fd, mode_t mode)
{
	struct stat file;

	if (!fstat(fd, &file) && S_ISREG(file.st_mode) && !file.st_size)
		fchmod(fd, file.st_mode & mode);
}

/* A recorder blocks these signals, and would not hear of them while it waits here. */
static bool was_asked_to_end;

void ev5_draft_end_patience(void)
{
	was_asked_to_end = true;
}

static bool is_asked_to_end(void)
{
	sigset_t pending;

	if (was_asked_to_end)
		return true;
	return !sigpending(&pending) && (sigismember(&pending, SIGINT) ||
					 sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP));
}

static bool is_stream(const struct ev5_path_end *end)
{
	return end->status.st_mode && (!S_ISREG(end->status.st_mode) || end->is_proc_link ||
				       is_open_as(&end->status, STDOUT_FILENO));
}

static int check_stream(const struct ev5_path_end *end, const char *path)
{
	if (S_ISDIR(end->status.st_mode))
		return ev5_fail_to_write(path, EISDIR);
	errno = EACCES;
	if (S_ISFIFO(end->status.st_mode) && ev5_is_planted(end->folder, &end->status))
		return ev5_fail("cannot write %s: it is a pipe that user %u put in a shared folder; choose another place",
				path, end->status.st_uid);
	return 0;
}

/* Blocks, as a plain open() would, until a named pipe has a reader; but not for ever. */
static int open_for_reader(const struct ev5_path_end *end)
{
	int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | (end->is_proc_link ? 0 : O_NOFOLLOW);
	u64 until = ev5_now() + READER_WAIT_NS;
	int fd;

	while ((fd = openat(end->folder, basename(end->path), flags | O_NONBLOCK)) < 0) {
		if (errno != ENXIO || !S_ISFIFO(end->status.st_mode) || ev5_now() > until ||
		    is_asked_to_end())
			return -1;
		poll(NULL, 0, READER_POLL_MS);
	}
	fcntl(fd, F_SETFL, flags);
	return fd;
}

/* A descriptor of our own is copied: a socket, or a pipe from before a su, cannot be opened anew. */
static int open_stream(const struct ev5_path_end *end, const char *path)
{
	int own = end->is_proc_link ? (int)strtol(basename(end->path), NULL, 10) : STDOUT_FILENO;
	int fd;

	if (check_stream(end, path))
		return -1;
	fd = is_open_as(&end->status, own) ? fcntl(own, F_DUPFD_CLOEXEC, 0) : open_for_reader(end);
	if (fd < 0 && errno == ENXIO && S_ISFIFO(end->status.st_mode))
		return ev5_fail("cannot write %s: nothing reads that pipe; start its reader, or choose another place",
				path);
	return fd < 0 ? ev5_fail_to_write(path, errno) : fd;
}

/* mkstemp() takes no folder. */
static int open_beside(struct ev5_draft *draft, const char *path)
{
	int fd = -1;

	errno = EEXIST;
	for (int i = 0; fd < 0 && errno == EEXIST && i < NAME_TRIES; i++) {
		u32 random = i;

		getrandom(&random, sizeof(random), GRND_NONBLOCK);
		free(draft->name);
		draft->name = ev5_format("%s" EV5_DRAFT_MARK "%06x", draft->end.path, random & 0xffffff);
		fd = openat(draft->end.folder, basename(draft->name),
			    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	return fd < 0 ? ev5_fail_to_write(path, errno) : fd;
}

static int open_standard_output(void)
{
	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? ev5_fail_to_write("standard output", errno) : fd;
}

int ev5_draft_open(struct ev5_draft *draft, const char *path)
{
	bool is_dash = !strcmp(path, "-");

	*draft = (struct ev5_draft){ ev5_copy(is_dash ? "standard output" : path) };
	if (!is_dash && ev5_path_follow(&draft->end, path)) {
		draft->fd = -1;
	} else if (is_dash || is_stream(&draft->end)) {
		draft->fd = is_dash ? open_standard_output() : open_stream(&draft->end, path);
		ev5_path_close(&draft->end);
	} else {
		draft->fd = open_beside(draft, path);
	}
	if (draft->fd < 0) {
		ev5_path_close(&draft->end);
		free(draft->name);
		free(draft->path);
		return -1;
	}
	return 0;
}

int ev5_draft_try(const char *path)
{
	struct ev5_draft trial;
	int err;

	if (ev5_path_follow(&trial.end, path))
		return -1;
	err = S_ISFIFO(trial.end.status.st_mode) ? check_stream(&trial.end, path) : 1;
	ev5_path_close(&trial.end);
	return err <= 0 ? err : ev5_draft_open(&trial, path) ?: ev5_draft_close(&trial);
}

int ev5_draft_buffer(struct ev5_draft *draft)
{
	draft->file = fdopen(draft->fd, "w");
	return draft->file ? 0 : ev5_fail_to_write(draft->path, errno);
}

static int flush(const struct ev5_draft *draft)
{
	return draft->file && (fflush(draft->file) || ferror(draft->file)) ? ev5_fail_to_write(draft->path, errno) : 0;
}

static bool has_room(int fd)
{
	while (!poll(&(struct pollfd){ fd, POLLOUT }, 1, STALL_MS))
		if (is_asked_to_end())
			return false;
	return true;
}

int ev5_draft_write(const struct ev5_draft *draft, const void *data, size_t count)
{
	bool can_stall = !draft->end.path && lseek(draft->fd, 0, SEEK_CUR) < 0;

	while (count) {
		ssize_t done;

		if (can_stall && !has_room(draft->fd))
			return -ETIMEDOUT;
		/* A pipe that has room takes this much without a wait. */
		done = write(draft->fd, data, can_stall ? ev5_min(count, PIPE_BUF) : count);
		if (done < 0 && errno != EINTR)
			return -errno;
		if (done > 0) {
			data = (const char *)data + done;
			count -= done;
		}
	}
	return 0;
}

/* Some file systems have no links, and there the name is free for a moment. */
static int keep_old(const struct ev5_path_end *end)
{
	char *old = ev5_format("%s.old", end->path);
	const char *from = basename(end->path), *to = basename(old);
	int folder = end->folder, err = 0;

	if (!faccessat(folder, from, F_OK, 0) &&
	    ((unlinkat(folder, to, 0) && errno != ENOENT) || linkat(folder, from, folder, to, 0)) &&
	    renameat(folder, from, folder, to))
		err = ev5_fail("cannot keep %s as %s: %s", end->path, old, strerror(errno));
	free(old);
	return err;
}

int ev5_draft_replace(struct ev5_draft *draft)
{
	int folder = draft->end.folder;

	if (flush(draft))
		return -1;
	if (draft->name && renameat(folder, basename(draft->name), folder, basename(draft->end.path)))
		return ev5_fail_to_write(draft->path, errno);
	free(draft->name);
	draft->name = NULL;
	return 0;
}

int ev5_draft_publish(struct ev5_draft *draft)
{
	return flush(draft) ?: (draft->name ? keep_old(&draft->end) : 0) ?: ev5_draft_replace(draft);
}

int ev5_draft_publish_durably(struct ev5_draft *draft)
{
	if (flush(draft))
		return -1;
	if (draft->name && fsync(draft->fd))
		return ev5_fail_to_write(draft->path, errno);
	return ev5_draft_publish(draft);
}

void ev5_draft_keep(struct ev5_draft *draft)
{
	if (draft->name)
		ev5_set_error(false, "%s; what was written is left in %s", ev5_error(), draft->name);
	free(draft->name);
	draft->name = NULL;
}

int ev5_draft_close(struct ev5_draft *draft)
{
	int err = (draft->file ? fclose(draft->file) : close(draft->fd)) ? ev5_fail_to_write(draft->path, errno) : 0;

	if (draft->name)
		unlinkat(draft->end.folder, basename(draft->name), 0);
	ev5_path_close(&draft->end);
	free(draft->name);
	free(draft->path);
	return err;
}
