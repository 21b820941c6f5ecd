// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The kernel's own rule (fs.protected_symlinks) may be off, and covers only the last part
 * of a path in a sticky folder. So a path is walked here, one part at a time.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/path.h"

/* As in the kernel. */
#define MAX_LINKS	40

struct walk {
	const char *given;
	int folder;
	/* Absolute, without a final slash. */
	char *folder_path;
	/* What is still to be walked lies in @text. */
	char *text;
	char *rest;
	int links;
	/* Another user whose link has chosen the file, or zero. */
	uid_t chooser;
};

int ev5_fail_to_write(const char *path, int cause)
{
	errno = cause;
	return ev5_fail("cannot write %s: %s; %s", path, strerror(cause),
			cause == ENOSPC || cause == EDQUOT ? "make room, or choose another place" :
							     "choose another place");
}

char *ev5_absolute_path(const char *path)
{
	char *folder = !path || *path == '/' ? NULL : getcwd(NULL, 0);
	char *whole = !path ? NULL : ev5_format("%s%s%s", folder ?: "", folder && folder[1] ? "/" : "", path);

	free(folder);
	return whole;
}

static bool is_foreign(const struct stat *file)
{
	return file->st_uid && file->st_uid != geteuid();
}

bool ev5_is_planted(int folder, const struct stat *file)
{
	struct stat status;

	return is_foreign(file) && (fstat(folder, &status) ||
				    (status.st_mode & 0022 && status.st_uid != file->st_uid));
}

static bool is_in_proc(int folder)
{
	struct statfs system;

	return !fstatfs(folder, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* Takes over @path. */
static int enter(struct walk *walk, const char *name, int flags, char *path)
{
	int folder = openat(walk->folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	free(walk->folder_path);
	walk->folder_path = path;
	if (folder < 0)
		return ev5_fail_to_write(walk->given, errno);
	if (walk->folder >= 0)
		close(walk->folder);
	walk->folder = folder;
	return 0;
}

/* Puts the text of the link @fd before what is still to be walked. */
static int expand_link(struct walk *walk, const char *name, int fd, const struct stat *link)
{
	char target[PATH_MAX + 1] = "", *text;

	errno = EACCES;
	if (ev5_is_planted(walk->folder, link))
		return ev5_fail("cannot write %s: %s/%s is a link that user %u put in a shared folder; choose another place",
				walk->given, walk->folder_path, name, link->st_uid);
	if (++walk->links > MAX_LINKS)
		return ev5_fail_to_write(walk->given, ELOOP);
	if (readlinkat(fd, "", target, PATH_MAX) < 0)
		return ev5_fail_to_write(walk->given, errno);
	if (!walk->rest && is_foreign(link))
		walk->chooser = link->st_uid;
	text = ev5_format("%s%s%s", target, walk->rest ? "/" : "", walk->rest ?: "");
	free(walk->text);
	walk->text = text;
	walk->rest = text;
	return *text == '/' ? enter(walk, "/", 0, ev5_copy("")) : 0;
}

/* Under sudo, a user's link may send root's output to that user's places, and to no others. */
static int check_chooser(const struct walk *walk)
{
	struct stat folder;

	if (!walk->chooser || (!fstat(walk->folder, &folder) && folder.st_uid == walk->chooser))
		return 0;
	errno = EACCES;
	return ev5_fail("cannot write %s: user %u's link leads into %s/, which is not that user's; name the place itself",
			walk->given, walk->chooser, walk->folder_path);
}

static int arrive(struct walk *walk, const char *name, struct ev5_path_end *end)
{
	end->is_proc_link = S_ISLNK(end->status.st_mode);
	if (end->is_proc_link && fstatat(walk->folder, name, &end->status, 0))
		return ev5_fail_to_write(walk->given, errno);
	if (!end->is_proc_link && check_chooser(walk))
		return -1;
	end->path = ev5_format("%s/%s", walk->folder_path, name);
	end->folder = walk->folder;
	walk->folder = -1;
	return 0;
}

static int take_part(struct walk *walk, const char *name, struct ev5_path_end *end)
{
	int err, fd = openat(walk->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	end->status = (struct stat){};
	if (fd < 0 ? errno != ENOENT : fstat(fd, &end->status))
		err = ev5_fail_to_write(walk->given, errno);
	else if (S_ISLNK(end->status.st_mode) && !is_in_proc(walk->folder))
		err = expand_link(walk, name, fd, &end->status);
	else if (!walk->rest)
		err = arrive(walk, name, end);
	else
		err = enter(walk, name, S_ISLNK(end->status.st_mode) ? 0 : O_NOFOLLOW,
			    ev5_format("%s/%s", walk->folder_path, name));
	if (fd >= 0)
		close(fd);
	return err;
}

static char *first_folder_path(const char *path)
{
	char *folder = *path == '/' ? ev5_copy("") : getcwd(NULL, 0) ?: ev5_copy(".");

	if (!strcmp(folder, "/"))
		*folder = '\0';
	return folder;
}

int ev5_path_follow(struct ev5_path_end *end, const char *path)
{
	struct walk walk = { path, AT_FDCWD, .text = ev5_copy(path) };
	int err = enter(&walk, *path == '/' ? "/" : ".", 0, first_folder_path(path));

	*end = (struct ev5_path_end){ -1 };
	walk.rest = walk.text;
	while (!err && !end->path) {
		const char *name = strsep(&walk.rest, "/");

		if (!walk.rest || (*name && strcmp(name, ".") != 0))
			err = take_part(&walk, *name ? name : ".", end);
	}
	if (walk.folder >= 0)
		close(walk.folder);
	free(walk.folder_path);
	free(walk.text);
	return err;
}

void ev5_path_close(struct ev5_path_end *end)
{
	if (end->path)
		close(end->folder);
	free(end->path);
	end->path = NULL;
}

int ev5_make_folder(const char *path, mode_t mode)
{
	char *trimmed = ev5_copy(path);
	struct ev5_path_end end;
	int fd = -1;

	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
		trimmed[length - 1] = '\0';
	if (!ev5_path_follow(&end, trimmed)) {
		if (end.status.st_mode || !mkdirat(end.folder, basename(end.path), mode) || errno == EEXIST)
			fd = openat(end.folder, basename(end.path),
				    O_RDONLY | O_DIRECTORY | O_CLOEXEC | (end.is_proc_link ? 0 : O_NOFOLLOW));
		if (fd < 0)
			ev5_set_error(false, "cannot make %s: %s; choose another place", path, strerror(errno));
		ev5_path_close(&end);
	}
	free(trimmed);
	return fd;
}
