// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds separate debug files where GDB would, and checks that they belong. */
#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/binary.h"

#define SYSTEM_DEBUG_DIR	"/usr/lib/debug"

/* A build id if both files have one, else the link's checksum. */
struct proof {
	const char *build_id;
	const u32 *checksum;
	u64 own_inode;
};

static u32 file_checksum(int fd)
{
	u8 block[1 << 16];
	u32 checksum = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		checksum = crc32(checksum, block, got);
	return checksum;
}

static bool belongs(const struct ev5_binary *debug, const struct proof *proof)
{
	if (debug->inode == proof->own_inode)
		return false;
	if (*proof->build_id && *debug->build_id)
		return !strcmp(debug->build_id, proof->build_id);
	return proof->checksum && file_checksum(debug->fd) == *proof->checksum;
}

/* Frees @path. */
static struct ev5_binary *try_path(const struct proof *proof, char *path)
{
	struct ev5_binary *debug = ev5_binary_open(path);

	free(path);
	if (!debug || !belongs(debug, proof)) {
		ev5_binary_close(debug);
		return NULL;
	}
	debug->lacks_code = true;
	debug->debug_sought = true;
	return debug;
}

static struct ev5_binary *try_debug_dirs(const struct proof *proof, const char *root,
					 const char *name)
{
	const char *list = getenv("EV5PROF_DEBUG_DIRS") ?: "";

	while (*list) {
		int length = (int)strcspn(list, ":");
		struct ev5_binary *debug = try_path(proof, ev5_format("%.*s/%s", length, list, name));

		if (debug)
			return debug;
		list += length + !!list[length];
	}
	return try_path(proof, ev5_format("%s" SYSTEM_DEBUG_DIR "/%s", root, name));
}

struct ev5_binary *ev5_debug_by_build_id(const char *build_id, const char *root)
{
	struct ev5_binary *debug;
	char *name;

	if (strlen(build_id) < 4)
		return NULL;
	name = ev5_format(".build-id/%.2s/%s.debug", build_id, build_id + 2);
	debug = try_debug_dirs(&(struct proof){ build_id }, root, name);
	free(name);
	return debug;
}

char *ev5_perf_cache_path(const char *build_id, const char *name)
{
	const char *folder = secure_getenv("PERF_BUILDID_DIR");

	return ev5_format("%s%s/.build-id/%.2s/%s/%s", folder ?: secure_getenv("HOME") ?: "", folder ? "" : "/.debug",
			  build_id, build_id + strnlen(build_id, 2), name);
}

struct ev5_binary *ev5_perf_cached_binary(const char *build_id)
{
	const struct proof proof = { build_id };
	struct ev5_binary *binary = try_path(&proof, ev5_perf_cache_path(build_id, "elf")) ?:
				    try_path(&proof, ev5_perf_cache_path(build_id, "vdso"));

	if (binary) {
		binary->lacks_code = false;
		binary->debug_sought = false;
	}
	return binary;
}

static struct ev5_binary *follow_link(const struct ev5_binary *binary, const char *root)
{
	u32 checksum;
	const char *link = ev5_unless_starved(dwelf_elf_gnu_debuglink(binary->elf, &checksum));
	struct proof proof = { binary->build_id, &checksum, binary->inode };
	const char *slash = strrchr(binary->path, '/');
	int folder = slash ? (int)(slash + 1 - binary->path) : 0;
	struct ev5_binary *debug;
	char *beside;

	if (!link)
		return NULL;
	beside = ev5_format("%.*s%s", folder, binary->path, link);
	debug = try_path(&proof, ev5_format("%s%s", root, beside)) ?:
		try_path(&proof, ev5_format("%s%.*s.debug/%s", root, folder, binary->path, link)) ?:
		try_debug_dirs(&proof, root, beside);
	free(beside);
	return debug;
}

static struct ev5_binary *search(const struct ev5_binary *binary, const char *root)
{
	return ev5_debug_by_build_id(binary->build_id, root) ?: follow_link(binary, root);
}

struct ev5_binary *ev5_binary_from_afar(struct ev5_finder *finder, enum ev5_file_kind kind, const char *key, bool fetch)
{
	int fd = fetch ? ev5_finder_fetch(finder, kind, key, NULL) : ev5_finder_unpack(finder, kind, key);
	struct ev5_binary *binary = ev5_binary_open_fd(fd, "");

	if (!binary || (fetch && strcmp(binary->build_id, key) != 0)) {
		ev5_binary_close(binary);
		return NULL;
	}
	binary->is_from_afar = true;
	binary->lacks_code = kind != EV5_FILE_CODE;
	binary->debug_sought = binary->lacks_code;
	return binary;
}

static bool has_own_lines(const struct ev5_binary *binary)
{
	GElf_Shdr header;

	return ev5_elf_section(binary->elf, ".debug_info", &header) || ev5_elf_section(binary->elf, ".zdebug_info", &header);
}

void ev5_binary_use_debug(struct ev5_binary *binary, struct ev5_binary *debug)
{
	binary->debug = debug;
	debug->finder = binary->finder;
	ev5_finder_keep(binary->finder, EV5_FILE_DEBUG, ev5_file_key(binary->build_id, binary->size, binary->modified).text, debug->fd);
}

struct ev5_binary *ev5_binary_debug(struct ev5_binary *binary, const char *root)
{
	struct ev5_words key = ev5_file_key(binary->build_id, binary->size, binary->modified);
	struct ev5_binary *debug;

	if (binary->debug_sought)
		return binary->debug;
	debug = ev5_binary_from_afar(binary->finder, EV5_FILE_DEBUG, key.text, false) ?: search(binary, root) ?:
		(*root ? search(binary, "") : NULL) ?:
		(has_own_lines(binary) ? NULL : ev5_binary_from_afar(binary->finder, EV5_FILE_DEBUG, binary->build_id, true));
	binary->debug_sought = true;
	if (debug)
		ev5_binary_use_debug(binary, debug);
	return debug;
}

/* Frees @path. DWARF 5's link has no build id. */
static struct ev5_binary *try_supplement(char *path, const char *build_id)
{
	struct ev5_binary *found = *build_id ? try_path(&(struct proof){ build_id }, ev5_copy(path)) : ev5_binary_open(path);

	free(path);
	return found;
}

struct ev5_binary *ev5_binary_supplement(const struct ev5_binary *debug, const char *path, const char *build_id)
{
	char *real = ev5_unless_starved(realpath(debug->path, NULL));
	int folder = real && *path != '/' ? (int)(basename(real) - real) : 0;
	const char *key = *build_id ? build_id : path;
	struct ev5_binary *found = ev5_binary_from_afar(debug->finder, EV5_FILE_DEBUG, key, false) ?:
				   ev5_debug_by_build_id(build_id, "") ?:
				   try_supplement(ev5_format("%.*s%s", folder, real ?: "", path), build_id) ?:
				   ev5_binary_from_afar(debug->finder, EV5_FILE_DEBUG, build_id, true);

	free(real);
	if (found)
		ev5_finder_keep(debug->finder, EV5_FILE_DEBUG, key, found->fd);
	return found;
}
