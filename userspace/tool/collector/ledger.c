// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/path.h"
#include "base/quantity.h"
#include "collector/ledger.h"

struct ev5_entry *ev5_ledger_entry(struct ev5_ledger *ledger, const char *name, enum ev5_standing standing)
{
	u64 id = ev5_intern(&ledger->names, name);

	if (id > ledger->entries.count)
		*ev5_push(&ledger->entries) = (struct ev5_entry){ ev5_string(&ledger->names, id), standing };
	return &ledger->entries.at[id - 1];
}

/* A line is a standing, a size and a name. */
static void read_entries(struct ev5_ledger *ledger)
{
	FILE *file = ev5_allocated(fdopen(dup(ledger->fd), "r"));
	char line[NAME_MAX + 32], name[NAME_MAX + 1], standing;
	u64 bytes;

	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%c %llu %255s", &standing, &bytes, name) == 3)
			ev5_ledger_entry(ledger, name, standing)->bytes = bytes;
	fclose(file);
}

/* The machine's id is not to be shown as it is. */
static struct ev5_words ledger_name(void)
{
	char id[64];

	return ev5_words(".ev5prof-%08x", (u32)ev5_hash(ev5_hash_text(ev5_read_file(id, sizeof(id), "/etc/machine-id")), 0));
}

/* It is written in place, so it must be no link to a file that matters. */
static bool is_own_file(int fd, bool *is_empty)
{
	struct stat status;

	if (flock(fd, LOCK_EX) || fstat(fd, &status))
		return false;
	*is_empty = !status.st_size;
	errno = EPERM;
	return S_ISREG(status.st_mode) && status.st_nlink == 1 && (status.st_uid == geteuid() || !geteuid());
}

int ev5_ledger_open(struct ev5_ledger *ledger, const char *folder)
{
	*ledger = (struct ev5_ledger){ ev5_make_folder(folder, 0755) };
	if (ledger->folder < 0)
		return -1;
	ledger->fd = openat(ledger->folder, ledger_name().text, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (ledger->fd >= 0 && is_own_file(ledger->fd, &ledger->is_new)) {
		read_entries(ledger);
		return 0;
	}
	ev5_set_error(false, "cannot keep the list of files in %s/%s: %s", folder, ledger_name().text, strerror(errno));
	if (ledger->fd >= 0)
		close(ledger->fd);
	close(ledger->folder);
	return -1;
}

/* In place, which needs no room on a full disk unless it has grown. */
int ev5_ledger_close(struct ev5_ledger *ledger)
{
	static const char title[] = "# ev5prof's files, oldest first: w waits for --exec, d is done, f was found here\n";
	struct ev5_bytes text = {};
	int err = 0;

	ev5_bytes_add(&text, title, strlen(title));
	ev5_each(entry, &ledger->entries)
		if (entry->standing != EV5_REMOVED)
			text.count += sprintf(ev5_bytes_room(&text, NAME_MAX + 32), "%c %llu %s\n", entry->standing, entry->bytes,
					      entry->name);
	errno = ENOSPC;
	if (pwrite(ledger->fd, text.at, text.count, 0) != (ssize_t)text.count || ftruncate(ledger->fd, (off_t)text.count))
		err = ev5_fail("cannot write the list of the series' files: %s", strerror(errno));
	close(ledger->fd);
	close(ledger->folder);
	free(text.at);
	free(ledger->entries.at);
	ev5_strings_free(&ledger->names);
	return err;
}
