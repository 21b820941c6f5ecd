// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <unistd.h>

#include "base/quantity.h"
#include "fuzz.h"

static const char *seed_folder;

void fuzz_seed(const void *data, size_t size)
{
	static unsigned int count;
	char *path = ev5_format("%s/seed-%u", seed_folder, count++);
	FILE *file = fopen(path, "we");

	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		abort();
	free(path);
}

void fuzz_seed_text(const char *text)
{
	fuzz_seed(text, strlen(text));
}

const char *fuzz_file(size_t slot, const void *data, size_t size)
{
	static struct ev5_words paths[FUZZ_FILES];
	static int fds[FUZZ_FILES];

	if (!fds[slot]) {
		fds[slot] = memfd_create("input", MFD_CLOEXEC);
		paths[slot] = ev5_words("/proc/self/fd/%d", fds[slot]);
	}
	if (pwrite(fds[slot], data, size, 0) != (ssize_t)size || ftruncate(fds[slot], (off_t)size))
		abort();
	return paths[slot].text;
}

FILE *fuzz_sink(void)
{
	static FILE *sink;

	sink = sink ?: fopen("/dev/null", "we");
	return sink;
}

/* A made-up path must not reach the machine's files. */
void *__wrap_ev5_binary_open(const char *path)
{
	return NULL;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	seed_folder = getenv("EV5PROF_FUZZ_SEEDS");
	if (seed_folder)
		fuzz_make_seeds();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz_one(data, size);
	return 0;
}
