// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "symbols/archive.h"

#define BLOCK		512
#define CHECKSUM_AT	148

void fuzz_make_seeds(void)
{
	int fd = open(fuzz_file(0, "some content", 12), O_RDONLY);
	char *bytes;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	ev5_archive_add(out, EV5_ARCHIVED_PROFILE, fd);
	ev5_archive_add(out, "code/aa", fd);
	fclose(out);
	fuzz_seed(bytes, size);
	free(bytes);
	close(fd);
}

/* Or no change to a header would get past it. */
static void mend_checksum(u8 *header)
{
	unsigned int sum = 0;

	memset(header + CHECKSUM_AT, ' ', 8);
	for (size_t i = 0; i < BLOCK; i++)
		sum += header[i];
	sprintf((char *)header + CHECKSUM_AT, "%06o", sum);
}

void fuzz_one(const u8 *data, size_t size)
{
	static const char *const names[] = { EV5_ARCHIVED_PROFILE, "code/aa" };
	u8 *copy = memcpy(ev5_alloc(size + 1, 1), data, size);
	struct ev5_archive archive;

	for (size_t at = 0; at + BLOCK <= size; at += 2 * BLOCK)
		mend_checksum(copy + at);
	assert(!ev5_archive_open(&archive, open(fuzz_file(0, copy, size), O_RDONLY), "input"));
	ev5_each(member, &archive.members)
		assert(member->offset + member->size <= size);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		close(ev5_archive_unpack(&archive, names[i]));
	ev5_archive_close(&archive);
	free(copy);
}
