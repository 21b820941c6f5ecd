// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/mman.h>
#include <sys/stat.h>
#include <tar.h>
#include <unistd.h>
#include <zstd.h>

#include "base/bytes.h"
#include "symbols/archive.h"

#define FOLDER		EV5_ARCHIVE_MAGIC "archive/"
#define SUFFIX		".zst"
#define BLOCK		512
#define PIECE_BYTES	(1U << 16)
#define MAX_MEMBERS	(1U << 20)
/* A member may expand to this much, and beyond it so many times. */
#define FREE_BYTES	(64U << 20)
#define MAX_EXPANSION	256

static const u8 zeroes[2 * BLOCK];

struct header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type, link[100];
	char magic[6], version[2], user[32];
	/* The group's name, which here has the nanoseconds of the date. */
	char nanoseconds[32];
	char rest[183];
};

static u64 checksum_of(struct header header)
{
	u64 sum = 0;

	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((u8 *)&header)[i];
	return sum;
}

static u64 octal(const char *field, size_t size)
{
	u64 number = 0;

	for (size_t i = 0; i < size && field[i] >= '0' && field[i] <= '7'; i++)
		number = number << 3 | (field[i] - '0');
	return number;
}

#define FIELD(header, field)	octal((header).field, sizeof((header).field))

int ev5_archive_open(struct ev5_archive *archive, int fd, const char *path)
{
	struct header header;
	struct stat status;

	*archive = (struct ev5_archive){ fd };
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return ev5_fail("%s is an archive, which cannot be read from a pipe: name the file itself", path);
	for (u64 at = 0; pread(fd, &header, BLOCK, (off_t)at) == BLOCK && FIELD(header, checksum) == checksum_of(header);) {
		struct ev5_member member = { at + BLOCK, FIELD(header, size), FIELD(header, mtime) * NS_PER_S + FIELD(header, nanoseconds) };

		if (archive->members.count == MAX_MEMBERS)
			return ev5_fail("%s has more than the limit of %u files", path, MAX_MEMBERS);
		header.name[sizeof(header.name) - 1] = '\0';
		if (member.offset + member.size <= (u64)status.st_size && ev5_intern(&archive->names, header.name) > archive->members.count)
			*ev5_push(&archive->members) = member;
		at = member.offset + (member.size + BLOCK - 1) / BLOCK * BLOCK;
	}
	return 0;
}

void ev5_archive_close(struct ev5_archive *archive)
{
	if (archive->fd >= 0)
		close(archive->fd);
	ev5_strings_free(&archive->names);
	free(archive->members.at);
}

/* Returns whether the member is one whole frame within the limit. */
static bool expand(int from, const struct ev5_member *member, ZSTD_DCtx *zstd, int to)
{
	u8 stored[PIECE_BYTES], plain[PIECE_BYTES];
	u64 room = FREE_BYTES + MAX_EXPANSION * member->size;
	size_t wanted = 1;

	for (u64 at = 0; at < member->size; at += PIECE_BYTES) {
		ZSTD_inBuffer in = { stored, ev5_min(PIECE_BYTES, member->size - at) };
		ZSTD_outBuffer out = { plain, sizeof(plain) };

		if (pread(from, stored, in.size, (off_t)(member->offset + at)) != (ssize_t)in.size)
			return false;
		while (in.pos < in.size || (wanted && out.pos == out.size)) {
			out.pos = 0;
			wanted = ZSTD_decompressStream(zstd, &out, &in);
			if (ZSTD_isError(wanted) || out.pos > room || write(to, plain, out.pos) != (ssize_t)out.pos)
				return false;
			room -= out.pos;
		}
	}
	return !wanted;
}

int ev5_archive_unpack(struct ev5_archive *archive, const char *name)
{
	char whole[sizeof(((struct header *)0)->name)];
	const struct ev5_member *member;
	struct timespec date;
	ZSTD_DCtx *zstd;
	bool is_whole;
	u64 id;
	int fd;

	snprintf(whole, sizeof(whole), FOLDER "%s" SUFFIX, name);
	id = ev5_intern(&archive->names, whole);
	errno = ENOENT;
	if (id > archive->members.count)
		return ev5_fail("the archive is cut or damaged, and lacks its %s", name);
	member = &archive->members.at[id - 1];
	zstd = ev5_allocated(ZSTD_createDCtx());
	fd = memfd_create("member", MFD_CLOEXEC);
	is_whole = fd >= 0 && expand(archive->fd, member, zstd, fd);
	ZSTD_freeDCtx(zstd);
	date = (struct timespec){ (time_t)(member->modified / NS_PER_S), (long)(member->modified % NS_PER_S) };
	if (is_whole && !lseek(fd, 0, SEEK_SET) && !futimens(fd, (struct timespec[]){ date, date }))
		return fd;
	if (fd >= 0)
		close(fd);
	errno = EIO;
	return ev5_fail("the archive's %s is damaged, or expands more than %d times", name, MAX_EXPANSION);
}

static struct ev5_bytes compress(int fd)
{
	ZSTD_CCtx *zstd = ev5_allocated(ZSTD_createCCtx());
	struct ev5_bytes stored = {};
	u8 plain[PIECE_BYTES];
	off_t at = 0;
	ssize_t got;

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, true);
	do {
		ZSTD_inBuffer in = { plain };
		size_t left;

		got = pread(fd, plain, sizeof(plain), at);
		in.size = got < 0 ? 0 : got;
		at += (off_t)in.size;
		do {
			ZSTD_outBuffer out = { ev5_bytes_room(&stored, PIECE_BYTES), PIECE_BYTES };

			left = ZSTD_compressStream2(zstd, &out, &in, in.size ? ZSTD_e_continue : ZSTD_e_end);
			if (ZSTD_isError(left))
				ev5_out_of_memory();
			stored.count += out.pos;
		} while (in.size ? in.pos < in.size : left);
	} while (got > 0);
	ZSTD_freeCCtx(zstd);
	return stored;
}

void ev5_archive_add(FILE *out, const char *name, int fd)
{
	struct header header = { .mode = "0000600", "0", "0", .type = REGTYPE, .magic = TMAGIC, .version = { '0', '0' } };
	struct ev5_bytes stored = compress(fd);
	struct stat status = {};

	fstat(fd, &status);
	snprintf(header.name, sizeof(header.name), FOLDER "%s" SUFFIX, name);
	snprintf(header.size, sizeof(header.size), "%011zo", stored.count % (1UL << 33));
	snprintf(header.mtime, sizeof(header.mtime), "%011lo", (unsigned long)status.st_mtim.tv_sec % (1UL << 33));
	snprintf(header.nanoseconds, sizeof(header.nanoseconds), "%lo", status.st_mtim.tv_nsec);
	snprintf(header.checksum, sizeof(header.checksum), "%06llo", checksum_of(header) % (1U << 18));
	ev5_bytes_add(&stored, zeroes, -stored.count % BLOCK);
	fwrite(&header, sizeof(header), 1, out);
	fwrite(stored.at, 1, stored.count, out);
	free(stored.at);
}

void ev5_archive_end(FILE *out)
{
	fwrite(zeroes, BLOCK, 2, out);
}
