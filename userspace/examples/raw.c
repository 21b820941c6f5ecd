// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Samples itself with nothing but ioctl() and read(), and prints ten samples.
 *
 *	cc raw.c -o raw
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include <ev5prof.h>

#define WANTED	10

static void work(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
		;
}

/* The device is a stream of bytes, in which a record may span reads. */
static void read_whole(int fd, void *to, size_t size)
{
	for (ssize_t got; size; size -= got, to = (char *)to + got) {
		got = read(fd, to, size);
		if (got <= 0)
			err(1, "read");
	}
}

static void print_samples(int fd)
{
	static __u64 buffer[1024];
	struct ev5prof_record *record = (void *)buffer;
	const struct ev5prof_sample *sample = (void *)buffer;

	for (int seen = 0; seen < WANTED;) {
		read_whole(fd, record, sizeof(*record));
		if (record->size > sizeof(buffer))
			errx(1, "a record of %u bytes is too long", record->size);
		read_whole(fd, record + 1, record->size - sizeof(*record));
		if (record->type != EV5PROF_RECORD_SAMPLE)
			continue;
		printf("pid %u, CPU %u, %s mode, pc %#llx\n", sample->pid, record->cpu,
		       sample->mode == EV5PROF_MODE_USER ? "user" : "kernel", sample->pc);
		seen++;
	}
}

int main(void)
{
	struct ev5prof_target target = { .kind = EV5PROF_TARGET_PROCESS, .id = getpid() };
	struct ev5prof_start start = { .source = EV5PROF_TIME, .flags = EV5PROF_START_JITTER };
	struct ev5prof_stop stop = { .source = EV5PROF_TIME };
	/* Without O_NONBLOCK, a read would wait for the next sample. */
	int fd = open(EV5PROF_DEVICE, O_RDWR | O_NONBLOCK);

	if (fd < 0)
		err(1, EV5PROF_DEVICE);
	if (ioctl(fd, EV5PROF_IOC_TARGET, &target) || ioctl(fd, EV5PROF_IOC_START, &start))
		err(1, "start");
	work();
	if (ioctl(fd, EV5PROF_IOC_STOP, &stop))
		err(1, "stop");
	printf("a sample every %.1f us\n", (double)start.granted.interval / 10);
	print_samples(fd);
	return 0;
}
