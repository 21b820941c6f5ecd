// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/draft.h"

int ev5_fail_to_write(const char *path, int cause)
{
	errno = cause;
	return ev5_fail("cannot write %s: %s; %s", path, strerror(cause),
			cause == ENOSPC || cause == EDQUOT ? "make room, or choose another place" :
							     "choose another place");
}

int ev5_draft_open(struct ev5_draft *draft, const char *path)
{
	struct stat status;
	char *name = NULL;
	int fd;

	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		name = ev5_format("%s.XXXXXX", path);
		fd = mkostemp(name, O_CLOEXEC);
	}
	if (fd < 0) {
		ev5_fail_to_write(path, errno);
		free(name);
		return -1;
	}
	*draft = (struct ev5_draft){ ev5_copy(path), name, fd };
	return 0;
}

/* Some file systems have no links, and there the name is free for a moment. */
int ev5_keep_old(const char *path)
{
	char *old = ev5_format("%s.old", path);
	int err = 0;

	if (!access(path, F_OK) && ((unlink(old) && errno != ENOENT) || link(path, old)) &&
	    rename(path, old))
		err = ev5_fail("cannot keep %s as %s: %s", path, old, strerror(errno));
	free(old);
	return err;
}

int ev5_draft_publish(struct ev5_draft *draft)
{
	if (!draft->name)
		return 0;
	if (ev5_keep_old(draft->path))
		return -1;
	if (rename(draft->name, draft->path))
		return ev5_fail_to_write(draft->path, errno);
	free(draft->name);
	draft->name = NULL;
	return 0;
}

int ev5_draft_publish_durably(struct ev5_draft *draft)
{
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
	int err = close(draft->fd) ? ev5_fail_to_write(draft->path, errno) : 0;

	if (draft->name)
		unlink(draft->name);
	free(draft->name);
	free(draft->path);
	return err;
}
