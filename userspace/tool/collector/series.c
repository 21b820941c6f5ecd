// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/quantity.h"
#include "collector/ledger.h"
#include "collector/series.h"
#include "profile/file.h"

#define BLOCK_BYTES	512
#define HEX_DIGIT	"[0-9a-f]"
#define FINISHED	EV5_SERIES_TIME "@(" EV5_SERIES_SUFFIX "|" EV5_PPROF_SUFFIX ")"
/* What a kill has left of a file counts too. */
#define ANY_ENDING	FINISHED "?(" EV5_DRAFT_MARK HEX_DIGIT HEX_DIGIT HEX_DIGIT HEX_DIGIT HEX_DIGIT HEX_DIGIT ")"

static struct ev5_words host_name(void)
{
	struct utsname system = {};

	uname(&system);
	for (char *next = system.nodename; *next; next++)
		if (!isalnum((u8)*next) && *next != '-' && (*next != '.' || next == system.nodename))
			*next = '_';
	return ev5_words("%.64s", system.nodename);
}

int ev5_series_open_as(struct ev5_draft *file, const char *path)
{
	if (ev5_draft_open(file, path))
		return -1;
	flock(file->fd, LOCK_SH);
	return 0;
}

int ev5_series_open(const struct ev5_series *series, struct ev5_draft *file)
{
	int err, folder = ev5_make_folder(series->folder, 0755);
	char date[32] = "", *path;
	struct timespec now;
	struct tm parts;

	if (folder < 0)
		return ev5_fail("%s with --dir", ev5_error());
	close(folder);
	clock_gettime(CLOCK_REALTIME, &now);
	if (gmtime_r(&now.tv_sec, &parts))
		strftime(date, sizeof(date), EV5_SERIES_SECONDS, &parts);
	path = ev5_format("%s/%s-%s.%06lluZ" EV5_SERIES_SUFFIX, series->folder, host_name().text, date, now.tv_nsec / NS_PER_US);
	err = ev5_series_open_as(file, path);
	free(path);
	return err;
}

/* The command gets neither drafts nor a file that could not be given its format. */
static enum ev5_standing first_standing(const struct ev5_series *series, const char *name)
{
	return series->command && !fnmatch(series->as_pprof ? "*" EV5_PPROF_SUFFIX : "*" EV5_SERIES_SUFFIX, name, 0) ?
	       EV5_WAITING : EV5_DONE_WITH;
}

/* Files of this host that are not in the list: from before it was begun, or left by a kill. */
static void adopt_strays(const struct ev5_series *series, struct ev5_ledger *ledger, bool are_older, const char *except)
{
	struct dirent **entries = NULL;
	int count = scandirat(ledger->folder, ".", &entries, NULL, alphasort);
	struct ev5_words host = host_name();
	size_t length = strlen(host.text);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (!strncmp(name, host.text, length) && !fnmatch(ANY_ENDING, name + length, FNM_EXTMATCH) &&
		    strcmp(name, except) != 0)
			ev5_ledger_entry(ledger, name, are_older ? EV5_FOUND_THERE : first_standing(series, name));
		free(entries[i]);
	}
	free(entries);
}

int ev5_series_prepare(const struct ev5_series *series)
{
	struct ev5_ledger ledger;
	struct ev5_draft trial;

	if (ev5_series_open(series, &trial) || ev5_draft_close(&trial) || ev5_ledger_open(&ledger, series->folder))
		return -1;
	adopt_strays(series, &ledger, ledger.is_new, "");
	/* A disk that is full at the start is no other case than one that fills later. */
	ev5_ledger_close(&ledger);
	return 0;
}

static bool is_in_budget(const struct ev5_series *series, const struct ev5_entry *entry)
{
	return entry->standing != EV5_REMOVED && (entry->standing != EV5_FOUND_THERE || series->keep_is_chosen);
}

static void take_stock(const struct ev5_series *series, const struct ev5_ledger *ledger, struct ev5_stock *stock)
{
	struct ev5_stock sum = { .dropped = stock->dropped };

	ev5_each(entry, &ledger->entries) {
		bool waits = entry->standing == EV5_WAITING && series->command;

		sum.bytes += is_in_budget(series, entry) ? entry->bytes : 0;
		sum.waiting += waits;
		sum.waiting_bytes += waits ? entry->bytes : 0;
	}
	*stock = sum;
}

/* The list is as little trusted as the folder. */
static void measure(const struct ev5_ledger *ledger, struct ev5_entry *entry)
{
	struct stat status;

	if (strchr(entry->name, '/') || fnmatch("*" ANY_ENDING, entry->name, FNM_EXTMATCH) ||
	    fstatat(ledger->folder, entry->name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		entry->standing = EV5_REMOVED;
	else
		entry->bytes = ev5_max(status.st_blocks * BLOCK_BYTES, status.st_size);
}

/* Not one that another child still writes, or runs the command on. */
static bool remove_if_free(const struct ev5_ledger *ledger, const struct ev5_entry *entry)
{
	int fd = openat(ledger->folder, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool removed = fd >= 0 && (!flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK) &&
		       !unlinkat(ledger->folder, entry->name, 0);

	if (fd >= 0)
		close(fd);
	return removed;
}

/* Never the newest. */
static void keep_budget(const struct ev5_series *series, struct ev5_ledger *ledger, struct ev5_stock *stock)
{
	u64 bytes = 0;

	for (size_t i = ledger->entries.count; i--;) {
		struct ev5_entry *entry = &ledger->entries.at[i];
		bool is_newest = !bytes;

		if (!is_in_budget(series, entry))
			continue;
		bytes += entry->bytes;
		if (is_newest || bytes <= series->keep_bytes || !remove_if_free(ledger, entry))
			continue;
		stock->dropped += entry->standing == EV5_WAITING && series->command;
		entry->standing = EV5_REMOVED;
	}
}

int ev5_series_keep(const struct ev5_series *series, const char *newest, struct ev5_stock *stock)
{
	struct ev5_ledger ledger;

	if (ev5_ledger_open(&ledger, series->folder))
		return -1;
	adopt_strays(series, &ledger, false, newest ?: "");
	if (newest)
		ev5_ledger_entry(&ledger, newest, first_standing(series, newest));
	ev5_each(entry, &ledger.entries)
		if (entry->standing != EV5_REMOVED)
			measure(&ledger, entry);
	keep_budget(series, &ledger, stock);
	take_stock(series, &ledger, stock);
	return ev5_ledger_close(&ledger);
}

int ev5_series_next(const struct ev5_series *series, const char *done, char next[NAME_MAX + 1], struct ev5_stock *stock)
{
	struct ev5_ledger ledger;

	*next = '\0';
	if (ev5_ledger_open(&ledger, series->folder))
		return -1;
	if (*done)
		ev5_ledger_entry(&ledger, done, EV5_REMOVED)->standing = EV5_DONE_WITH;
	ev5_each(entry, &ledger.entries) {
		if (entry->standing == EV5_WAITING && !*next)
			measure(&ledger, entry);
		if (entry->standing == EV5_WAITING && !*next)
			snprintf(next, NAME_MAX + 1, "%s", entry->name);
	}
	take_stock(series, &ledger, stock);
	return ev5_ledger_close(&ledger);
}
