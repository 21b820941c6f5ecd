// SPDX-License-Identifier: LGPL-2.1-or-later
/* The program's descriptors. They stand for the host's, among which are ours, and which it so cannot reach. */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "alpha/syscalls.h"

#define OPEN_CLOEXEC		010000000
#define GET_TERMINAL		0x402c7413
#define GET_WINDOW		0x40087468
#define COUNT_UNREAD		0x4004667f
#define FIRST_LOCK_COMMAND	7
#define LAST_LOCK_COMMAND	9

struct flag {
	u32 alpha;
	u32 host;
};

static const struct flag open_flags[] = {
	{ 01, O_WRONLY }, { 02, O_RDWR }, { 04, O_NONBLOCK }, { 010, O_APPEND }, { 01000, O_CREAT }, { 02000, O_TRUNC },
	{ 04000, O_EXCL }, { 010000, O_NOCTTY }, { 040000, O_DSYNC }, { 0100000, O_DIRECTORY }, { 0200000, O_NOFOLLOW },
	{ 04000000, O_NOATIME }, { 020000000, O_SYNC & ~O_DSYNC }, { 040000000, O_PATH }, { 0100000000, O_TMPFILE & ~O_DIRECTORY }, {}
};

static int to_host(const struct flag *flags, u64 alpha)
{
	u32 host = 0;

	for (; flags->alpha; flags++)
		host |= alpha & flags->alpha ? flags->host : 0;
	return (int)host;
}

static u32 from_host(const struct flag *flags, u32 host)
{
	u32 alpha = 0;

	for (; flags->alpha; flags++)
		alpha |= host & flags->host ? flags->alpha : 0;
	return alpha;
}

int alpha_host_descriptor(const struct alpha_process *process, u64 number)
{
	return (u32)number < ALPHA_MAX_FILES ? process->descriptors[(u32)number].host - 1 : -1;
}

int alpha_host_folder(const struct alpha_process *process, u64 number)
{
	return (int)number == AT_FDCWD ? process->folder : alpha_host_descriptor(process, number);
}

s64 alpha_adopt_descriptor(struct alpha_process *process, int host, u64 least, bool closes_on_exec)
{
	if (host < 0)
		return -errno;
	while (least < ALPHA_MAX_FILES && process->descriptors[least].host)
		least++;
	if (least >= ALPHA_MAX_FILES) {
		close(host);
		return -EMFILE;
	}
	process->descriptors[least] = (struct alpha_descriptor){ host + 1, closes_on_exec };
	return (s64)least;
}

static int copy_of(int host)
{
	return fcntl(host, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int alpha_inherit_files(struct alpha_process *process, int output)
{
	for (int fd = 0; fd < ALPHA_MAX_FILES; fd++)
		if (!fcntl(fd, F_GETFD) && alpha_adopt_descriptor(process, copy_of(fd == STDOUT_FILENO ? output : fd), fd, false) < 0)
			return ev5_fail("cannot pass descriptor %d on: %s", fd, strerror(errno));
	process->folder = open(".", O_PATH | O_CLOEXEC);
	return process->folder < 0 ? ev5_fail("cannot open the current folder: %s", strerror(errno)) : 0;
}

char *alpha_host_path(const struct alpha_process *process, const char *path)
{
	bool is_cache = !strncmp(path, "/etc/ld.so.", strlen("/etc/ld.so."));
	bool is_library = !strncmp(path, "/lib/", strlen("/lib/")) || !strncmp(path, "/usr/lib/", strlen("/usr/lib/"));
	char *own = ev5_format("%s%s", process->sysroot, path);

	if (is_cache || (is_library && !access(own, F_OK)))
		return own;
	free(own);
	return ev5_copy(path);
}

static s64 open_at(struct alpha_process *process, const u64 *args)
{
	char path[PATH_MAX];
	int err = alpha_take_path(process, args[1], path);

	if (err)
		return err;
	return alpha_adopt_descriptor(process, openat(alpha_host_folder(process, args[0]), path, to_host(open_flags, args[2]) | O_CLOEXEC,
						      (mode_t)args[3]), 0, args[2] & OPEN_CLOEXEC);
}

static s64 open_path(struct alpha_process *process, const u64 *args)
{
	return open_at(process, (u64[]){ AT_FDCWD, args[0], args[1], args[2] });
}

static s64 close_file(struct alpha_process *process, const u64 *args)
{
	int host = alpha_host_descriptor(process, args[0]);

	if (host >= 0)
		process->descriptors[(u32)args[0]].host = 0;
	return alpha_result(close(host));
}

static s64 duplicate(struct alpha_process *process, const u64 *args)
{
	return alpha_adopt_descriptor(process, copy_of(alpha_host_descriptor(process, args[0])), 0, false);
}

static s64 duplicate_with_flags(struct alpha_process *process, const u64 *args)
{
	int copy;

	if ((u32)args[1] >= ALPHA_MAX_FILES)
		return -EBADF;
	copy = copy_of(alpha_host_descriptor(process, args[0]));
	if (copy >= 0)
		close_file(process, args + 1);
	return alpha_adopt_descriptor(process, copy, (u32)args[1], args[2] & OPEN_CLOEXEC);
}

static s64 duplicate_to(struct alpha_process *process, const u64 *args)
{
	return duplicate_with_flags(process, (u64[]){ args[0], args[1], 0 });
}

static s64 make_pipe(struct alpha_process *process, const u64 *args)
{
	int ends[2];

	if (!alpha_may_access(&process->memory, args[0], sizeof(ends), PROT_WRITE))
		return -EFAULT;
	if (pipe2(ends, to_host(open_flags, args[1]) | O_CLOEXEC))
		return -errno;
	for (size_t i = 0; i < COUNT_OF(ends); i++)
		ends[i] = (int)alpha_adopt_descriptor(process, ends[i], 0, args[1] & OPEN_CLOEXEC);
	if (ends[1] >= 0)
		return alpha_put(process, args[0], ends, sizeof(ends));
	close_file(process, &(u64){ ends[0] });
	return -EMFILE;
}

/* Only the numbers of the commands and of the types differ from the host's. */
static s64 lock_part(struct alpha_process *process, int host, u32 command, u64 address)
{
	static const int commands[] = { F_GETLK, F_SETLK, F_SETLKW };
	static const short types[] = { [F_RDLCK] = 1, [F_WRLCK] = 2, [F_UNLCK] = 8 };
	struct flock lock;
	short type = 0;

	if (alpha_get(process, address, &lock, sizeof(lock)))
		return -EFAULT;
	while (type <= F_UNLCK && types[type] != lock.l_type)
		type++;
	lock.l_type = type;
	if (fcntl(host, commands[command - FIRST_LOCK_COMMAND], &lock))
		return -errno;
	lock.l_type = types[lock.l_type];
	return command == FIRST_LOCK_COMMAND ? alpha_put(process, address, &lock, sizeof(lock)) : 0;
}

static s64 control_file(struct alpha_process *process, const u64 *args)
{
	int host = alpha_host_descriptor(process, args[0]);
	u32 command = args[1];

	if (host < 0)
		return -EBADF;
	switch (command) {
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
		return alpha_adopt_descriptor(process, copy_of(host), (u32)args[2], command != F_DUPFD);
	case F_GETFD:
		return process->descriptors[(u32)args[0]].closes_on_exec;
	case F_SETFD:
		process->descriptors[(u32)args[0]].closes_on_exec = args[2] & FD_CLOEXEC;
		return 0;
	case F_GETFL:
		return from_host(open_flags, fcntl(host, F_GETFL));
	case F_SETFL:
		return alpha_result(fcntl(host, F_SETFL, to_host(open_flags, args[2])));
	case FIRST_LOCK_COMMAND ... LAST_LOCK_COMMAND:
		return lock_part(process, host, command, args[2]);
	default:
		return alpha_give_up(process, "the command %u of the system call fcntl is not supported", command);
	}
}

/* Of a terminal's settings, those by which a program tells how it reads. */
static s64 describe_terminal(struct alpha_process *process, int host, u64 address)
{
	static const struct flag local_flags[] = { { 0x8, ECHO }, { 0x80, ISIG }, { 0x100, ICANON }, {} };
	struct termios settings;
	u32 words[11] = {};

	if (tcgetattr(host, &settings))
		return -errno;
	words[1] = settings.c_oflag & OPOST;
	words[3] = from_host(local_flags, settings.c_lflag);
	return alpha_put(process, address, words, sizeof(words));
}

static s64 control_device(struct alpha_process *process, const u64 *args)
{
	int host = alpha_host_descriptor(process, args[0]);
	u32 request = args[1];
	u64 answer = 0;

	if (request == GET_TERMINAL)
		return describe_terminal(process, host, args[2]);
	if (request != GET_WINDOW && request != COUNT_UNREAD)
		return alpha_give_up(process, "the request %#x of the system call ioctl is not supported", request);
	return alpha_result(ioctl(host, request == GET_WINDOW ? TIOCGWINSZ : FIONREAD, &answer)) ?:
	       alpha_put(process, args[2], &answer, request == GET_WINDOW ? sizeof(struct winsize) : sizeof(int));
}

static s64 poll_files(struct alpha_process *process, const u64 *args)
{
	struct pollfd given[ALPHA_MAX_FILES], hosts[ALPHA_MAX_FILES];
	u32 count = args[1];
	s64 ready;

	if (count > ALPHA_MAX_FILES || alpha_get(process, args[0], given, count * sizeof(*given)))
		return count > ALPHA_MAX_FILES ? -EINVAL : -EFAULT;
	for (size_t i = 0; i < count; i++) {
		int host = alpha_host_descriptor(process, given[i].fd);

		hosts[i] = (struct pollfd){ host < 0 && given[i].fd >= 0 ? INT_MAX : host, given[i].events };
	}
	ready = alpha_result(poll(hosts, count, (int)args[2]));
	for (size_t i = 0; i < count; i++)
		given[i].revents = hosts[i].revents;
	return alpha_put(process, args[0], given, count * sizeof(*given)) ?: ready;
}

static s64 enter_folder(struct alpha_process *process, int from, const char *path)
{
	int folder = openat(from, path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return -errno;
	close(process->folder);
	process->folder = folder;
	return 0;
}

static s64 change_folder(struct alpha_process *process, const u64 *args)
{
	char path[PATH_MAX];

	return alpha_take_path(process, args[0], path) ?: enter_folder(process, process->folder, path);
}

static s64 change_to_open_folder(struct alpha_process *process, const u64 *args)
{
	return enter_folder(process, alpha_host_descriptor(process, args[0]), ".");
}

static s64 name_folder(struct alpha_process *process, const u64 *args)
{
	char path[PATH_MAX] = "";
	s64 length = alpha_result(readlink(ev5_words("/proc/self/fd/%d", process->folder).text, path, sizeof(path) - 1));

	if (length < 0 || (u64)length >= args[1])
		return length < 0 ? length : -ERANGE;
	return alpha_put(process, args[0], path, length + 1) ?: length + 1;
}

const struct alpha_syscall alpha_descriptor_calls[] = {
	{ 6, close_file }, { 12, change_folder }, { 13, change_to_open_folder }, { 41, duplicate }, { 45, open_path },
	{ 54, control_device }, { 90, duplicate_to }, { 92, control_file }, { 94, poll_files }, { 367, name_folder },
	{ 450, open_at }, { 487, duplicate_with_flags }, { 488, make_pipe }, {}
};
