// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/quantity.h"
#include "symbols/shelf.h"

#define LEAST_AWAKE		4
#define MOST_AWAKE		512
/* For outputs, callers, and whatever is open for a moment. */
#define SPARE_DESCRIPTORS	24
/* A binary may have a debug file, and a comparison has two shelves. */
#define DESCRIPTORS_EACH	4
/* A quarter of the mappings that a process may have by default. */
#define MAX_PINS		16384
#define MAX_COPY_BYTES		(256U << 20)

static size_t pins;

size_t ev5_shelf_limit(struct ev5_shelf *shelf)
{
	struct rlimit limit = {};
	int lowest_free;
	u64 taken;

	if (shelf->limit)
		return shelf->limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	lowest_free = open("/", O_PATH | O_CLOEXEC);
	taken = lowest_free < 0 || close(lowest_free) ? limit.rlim_cur : (u64)lowest_free + SPARE_DESCRIPTORS;
	shelf->limit = ev5_min(ev5_max((limit.rlim_cur - ev5_min(taken, limit.rlim_cur)) / DESCRIPTORS_EACH, LEAST_AWAKE),
			       MOST_AWAKE);
	return shelf->limit;
}

void ev5_shelf_free(struct ev5_shelf *shelf)
{
	free(shelf->awake.at);
	*shelf = (struct ev5_shelf){};
}

static void leave_shelf(struct ev5_binary *binary)
{
	struct ev5_shelf *shelf = binary->shelf;

	for (size_t i = 0; shelf && i < shelf->awake.count; i++)
		if (shelf->awake.at[i] == binary)
			shelf->awake.at[i] = shelf->awake.at[--shelf->awake.count];
	binary->shelf = NULL;
}

static void pin(struct ev5_binary *binary)
{
	void *mapping;

	if (binary->pin || __atomic_load_n(&pins, __ATOMIC_RELAXED) >= MAX_PINS)
		return;
	mapping = mmap(NULL, binary->size, PROT_READ, MAP_PRIVATE, binary->fd, 0);
	if (mapping == MAP_FAILED)
		return;
	binary->pin = mapping;
	__atomic_add_fetch(&pins, 1, __ATOMIC_RELAXED);
}

static void rest(struct ev5_binary *binary)
{
	leave_shelf(binary);
	for (; binary; binary = binary->debug) {
		pin(binary);
		ev5_binary_shut(binary);
	}
}

void ev5_binary_let_go(struct ev5_binary *binary)
{
	leave_shelf(binary);
	for (; binary; binary = binary->debug) {
		if (binary->pin && !munmap(binary->pin, binary->size))
			__atomic_sub_fetch(&pins, 1, __ATOMIC_RELAXED);
		binary->pin = NULL;
		ev5_binary_shut(binary);
	}
}

/* The kernel does the reading, so a file that has shrunk gives an error and no signal. */
static int copy_of(const struct ev5_binary *binary)
{
	int fd = *binary->build_id && binary->size <= MAX_COPY_BYTES ? memfd_create("binary", MFD_CLOEXEC) : -1;

	if (fd < 0 || write(fd, binary->pin, binary->size) >= 0)
		return fd;
	close(fd);
	return -1;
}

/* Only a privileged process may open what it has mapped. */
static bool wake_by_pin(struct ev5_binary *binary)
{
	uintptr_t start = (uintptr_t)binary->pin, end = (start + binary->size + getpagesize() - 1) & -(uintptr_t)getpagesize();
	int fd = ev5_open_regular(AT_FDCWD, ev5_words("/proc/self/map_files/%lx-%lx", start, end).text, 0);

	return ev5_binary_reopen(binary, fd < 0 ? copy_of(binary) : fd, fd < 0);
}

static bool wake(struct ev5_binary *binary)
{
	return ev5_binary_reopen(binary, ev5_open_regular(AT_FDCWD, binary->path, 0), false) ||
	       (binary->pin && wake_by_pin(binary));
}

static void wake_debug_file(struct ev5_binary *binary)
{
	if (!binary->debug || wake(binary->debug))
		return;
	ev5_binary_close(binary->debug);
	binary->debug = NULL;
	binary->debug_sought = false;
}

static void make_room(struct ev5_shelf *shelf)
{
	struct ev5_binary *oldest = NULL;

	ev5_reserve(&shelf->awake, shelf->awake.count + 1);
	if (shelf->awake.count < ev5_shelf_limit(shelf))
		return;
	ev5_each(binary, &shelf->awake)
		if (!oldest || (*binary)->last_use < oldest->last_use)
			oldest = *binary;
	if (oldest)
		rest(oldest);
}

struct ev5_binary *ev5_shelf_take(struct ev5_shelf *shelf, struct ev5_binary *binary)
{
	if (!binary)
		return NULL;
	if (!binary->shelf) {
		if (binary->fd < 0) {
			if (!wake(binary))
				return NULL;
			wake_debug_file(binary);
		}
		make_room(shelf);
		*ev5_push(&shelf->awake) = binary; /* NOLINT: an array that has room is not NULL */
		binary->shelf = shelf;
	}
	binary->last_use = ++shelf->uses;
	return binary;
}
