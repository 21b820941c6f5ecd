// SPDX-License-Identifier: LGPL-2.1-or-later
#include <unistd.h>

#include "producer/perf_data.h"
#include "profile/file.h"
#include "session/load.h"
#include "session/session.h"

struct load {
	struct ev5_profile *profile;
	const char *path;
	const struct ev5_loading *loading;
	FILE *file;
	char magic[sizeof(EV5_FILE_MAGIC)];
	struct ev5_producer *producer;
	struct ev5_session *session;
};

static int resolve_perf_data(struct load *load)
{
	struct ev5_profile empty = *load->profile;

	if (ev5_perf_data_open(&load->producer, load->file, load->magic, load->path, load->loading->source) ||
	    ev5_session_open(&load->session, load->producer, NULL, load->loading) || ev5_session_start(load->session) ||
	    ev5_session_run(load->session, NULL) || ev5_session_stop(load->session) || ev5_session_finish(load->session))
		return -1;
	ev5_session_name(load->session, false);
	*load->profile = *ev5_session_profile(load->session);
	*ev5_session_profile(load->session) = empty;
	ev5_profile_drop_indexes(load->profile);
	return 0;
}

/* From here on, the profile in it is the file. */
static int open_archive(struct load *load)
{
	struct ev5_archive archive;
	int fd = ev5_archive_open(&archive, dup(fileno(load->file)), load->path) ?: ev5_archive_unpack(&archive, EV5_ARCHIVED_PROFILE);

	ev5_archive_close(&archive);
	if (fd < 0)
		return -1;
	if (load->file != stdin)
		fclose(load->file);
	load->file = fdopen(fd, "r");
	return fread(load->magic, sizeof(load->magic) - 1, 1, ev5_allocated(load->file)) ? 0 : ev5_fail("%s holds no profile", load->path);
}

static int load_by_magic(void *context)
{
	struct load *load = context;

	ev5_profile_init(load->profile);
	load->file = strcmp(load->path, "-") ? fopen(load->path, "re") : stdin;
	if (!load->file)
		return ev5_fail_as(EV5_NO_INPUT, "cannot open %s: %s; make a profile with 'ev5prof record'", load->path,
				   strerror(errno));
	if (!fread(load->magic, sizeof(load->magic) - 1, 1, load->file) && ferror(load->file))
		return ev5_fail("cannot read %s: %s", load->path, strerror(errno));
	if (!strcmp(load->magic, EV5_ARCHIVE_MAGIC) && open_archive(load))
		return -1;
	if (!strcmp(load->magic, EV5_FILE_MAGIC))
		return ev5_profile_read(load->profile, load->file, load->path, load->loading);
	if (ev5_is_perf_magic(load->magic))
		return resolve_perf_data(load);
	return ev5_fail("%s is not an ev5prof profile, nor perf's: make one with 'ev5prof record' ('ev5prof dump' reads copies of the device)",
			load->path);
}

int ev5_profile_load(struct ev5_profile *profile, const char *path, const struct ev5_loading *loading)
{
	struct load load = { profile, path, loading };
	int err = ev5_attempt(load_by_magic, &load), cause = errno;

	ev5_session_close(load.session);
	ev5_producer_close(load.producer);
	if (load.file && load.file != stdin)
		fclose(load.file);
	if (!loading->among_others)
		ev5_progress_end();
	errno = cause;
	return err;
}
