// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/quantity.h"
#include "symbols/binary.h"

#define CLIENT_LIBRARY	"libdebuginfod.so.1"
/* A fetch ends when nothing has come for the first, or for DEBUGINFOD_TIMEOUT, and in any case after the second. */
#define STALL_SECONDS	30
#define FETCH_NS	(600 * NS_PER_S)

void ev5_finder_free(struct ev5_finder *finder)
{
	ev5_each(archive, &finder->archives)
		ev5_archive_close(archive);
	free(finder->archives.at);
	ev5_strings_free(&finder->kept);
}

int ev5_finder_add(struct ev5_finder *finder, const char *path)
{
	int fd = strcmp(path, "-") ? ev5_open_regular(AT_FDCWD, path, 0) : dup(STDIN_FILENO);
	char magic[sizeof(EV5_ARCHIVE_MAGIC)] = "";

	if (fd >= 0 && pread(fd, magic, sizeof(magic) - 1, 0) > 0 && !strcmp(magic, EV5_ARCHIVE_MAGIC))
		return ev5_archive_open(ev5_push(&finder->archives), fd, path);
	if (fd >= 0)
		close(fd);
	return 0;
}

static struct ev5_words member_name(enum ev5_file_kind kind, const char *key)
{
	static const char *const folders[] = { "code", "debug", "split", "source" };

	if (strlen(key) <= 64 && !key[strspn(key, "0123456789abcdef-")])
		return ev5_words("%s/%s", folders[kind], key);
	return ev5_words("%s/%016llx", folders[kind], ev5_hash_text(key));
}

static void remember_trouble(struct ev5_finder *finder, const char *words)
{
	if (!*finder->trouble)
		snprintf(finder->trouble, sizeof(finder->trouble), "%s", words);
}

int ev5_finder_unpack(struct ev5_finder *finder, enum ev5_file_kind kind, const char *key)
{
	int fd = -1;

	for (size_t i = 0; finder && fd < 0 && i < finder->archives.count; i++) {
		fd = ev5_archive_unpack(&finder->archives.at[i], member_name(kind, key).text);
		if (fd < 0 && errno != ENOENT)
			remember_trouble(finder, ev5_error());
	}
	return fd;
}

void ev5_finder_keep(struct ev5_finder *finder, enum ev5_file_kind kind, const char *key, int fd)
{
	size_t count = finder ? finder->kept.texts.count : 0;

	if (finder && finder->keeper && ev5_intern(&finder->kept, member_name(kind, key).text) > count)
		ev5_archive_add(finder->keeper, member_name(kind, key).text, fd);
}

static __thread struct {
	u64 began_ns;
	u64 progress_ns;
	long done;
	bool is_late;
} fetch;

/* Until a server answers there is no @total, and @done only counts the calls. */
static int follow_fetch(void *client, long done, long total)
{
	u64 patience = (strtoul(secure_getenv("DEBUGINFOD_TIMEOUT") ?: "", NULL, 10) ?: STALL_SECONDS) * NS_PER_S;

	fetch.progress_ns = done == fetch.done || total <= 0 ? fetch.progress_ns : ev5_now();
	fetch.done = done;
	fetch.is_late = ev5_now() - fetch.progress_ns > patience || ev5_now() - fetch.began_ns > FETCH_NS;
	ev5_progress("fetching from debuginfod", done, total > 0 ? total : 0);
	return fetch.is_late;
}

/* Gives a descriptor or -errno. The prototypes are those of elfutils/debuginfod.h. */
static int ask_server(void *library, enum ev5_file_kind kind, const char *build_id, const char *path)
{
	typeof(void *(void)) *begin = dlsym(library, "debuginfod_begin");
	void (*set_progress)(void *client, typeof(follow_fetch) function) = dlsym(library, "debuginfod_set_progressfn");
	int (*find)(void *client, const char *id, int bytes, char **cached) =
		dlsym(library, kind == EV5_FILE_CODE ? "debuginfod_find_executable" : "debuginfod_find_debuginfo");
	int (*find_source)(void *client, const char *id, int bytes, const char *path, char **cached) =
		dlsym(library, "debuginfod_find_source");
	void (*end)(void *client) = dlsym(library, "debuginfod_end");
	void *client = ev5_allocated(begin());
	int fd;

	fetch = (typeof(fetch)){ ev5_now(), ev5_now() };
	set_progress(client, follow_fetch);
	fd = kind == EV5_FILE_SOURCE ? find_source(client, build_id, 0, path, NULL) : find(client, build_id, 0, NULL);
	end(client);
	ev5_progress_end();
	return fetch.is_late && fd < 0 ? -ETIMEDOUT : fd;
}

/* The client is loaded only now, since it brings dozens of libraries with it. */
int ev5_finder_fetch(struct ev5_finder *finder, enum ev5_file_kind kind, const char *build_id, const char *path)
{
	const char *urls = secure_getenv("DEBUGINFOD_URLS") ?: "";
	void *library;
	int fd;

	if (!finder || !finder->may_fetch || !urls[strspn(urls, " ")] || !*build_id || build_id[strspn(build_id, "0123456789abcdef")])
		return -1;
	library = dlopen(CLIENT_LIBRARY, RTLD_NOW);
	fd = library ? ask_server(library, kind, build_id, path) : -ELIBACC;
	if (fd >= 0 || fd == -ENOENT || fd == -EFBIG || fd == -EINVAL)
		return fd < 0 ? -1 : fd;
	/* Each further file would take as long to fail. */
	finder->may_fetch = false;
	remember_trouble(finder, library ? ev5_words("debuginfod was given up: %s", strerror(-fd)).text :
			 "DEBUGINFOD_URLS is set, but " CLIENT_LIBRARY " is not installed");
	return -1;
}
