// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "symbols/jitdump.h"

void fuzz_make_seeds(void)
{
	const u64 words[] = {
		0x14A695444, 40, 0, 0, 0,
		2 | 56ULL << 32, 1, 0x1000, 1, 0x1000, 7, 0x736a2e61,
		4 | 48ULL << 32, 2, 8, 0, 0, 0,
		0 | 64ULL << 32, 3, 0, 0x1000, 0x1000, 32, 1, 'f',
		1 | 64ULL << 32, 4, 0, 0x2000, 0x1000, 0x2000, 32, 1,
	};

	fuzz_seed(words, sizeof(words));
}

/* It is read as it grows. */
void fuzz_one(const u8 *data, size_t size)
{
	int fd = open(fuzz_file(0, data, size / 2), O_RDONLY);
	struct ev5_jitdump dump = {};

	ev5_jitdump_read(&dump, fd);
	fuzz_file(0, data, size);
	ev5_jitdump_read(&dump, fd);
	ev5_each(load, &dump.loads) {
		const struct ev5_jit_load *found = ev5_jitdump_find(&dump, load->start, load->time, load->time, &(bool){ false });

		assert(!found || load->start - found->start < found->size);
		ev5_jitdump_line(&dump, fd, load, load->start + 1, &(u32){ 0 });
		assert(ev5_left(ev5_jitdump_frames(&dump, fd, load, &(u64){ 0 })) <= size);
	}
	ev5_jitdump_free(&dump);
	close(fd);
}
