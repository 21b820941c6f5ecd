// SPDX-License-Identifier: LGPL-2.1-or-later
/* The calls on files that the host serves, once their arguments are put into its terms. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "alpha/syscalls.h"

/* As in Linux, a longer read or write is a short one. */
#define MAX_TRANSFER	(INT_MAX & -ALPHA_PAGE)

struct passage {
	struct alpha_process *process;
	const u64 *next;
	char paths[2][PATH_MAX];
	size_t path_count;
	/* The program's memory that @buffer stands for, and the letter that said so. */
	struct iovec pieces[UIO_MAXIOV];
	size_t piece_count;
	u8 *buffer;
	u64 size;
	char letter;
};

static int take_text(struct alpha_process *process, u64 address, char *text)
{
	for (size_t i = 0; i < PATH_MAX; i++) {
		if (alpha_get(process, address + i, &text[i], 1))
			return -EFAULT;
		if (!text[i])
			return 0;
	}
	return -ENAMETOOLONG;
}

int alpha_take_path(struct alpha_process *process, u64 address, char *path)
{
	int err = take_text(process, address, path);
	char *host = err ? NULL : alpha_host_path(process, strcmp(path, "/proc/self/exe") ? path : process->path);

	if (host && snprintf(path, PATH_MAX, "%s", host) >= PATH_MAX)
		err = -ENAMETOOLONG;
	free(host);
	return err;
}

static bool is_output(char letter)
{
	return letter && strchr("oOsx", letter);
}

/* Checked first, so that a call that fails has consumed nothing. */
static int make_buffer(struct passage *passage, char letter)
{
	struct alpha_memory *memory = &passage->process->memory;
	u64 done = 0;

	for (struct iovec *piece = passage->pieces; piece < passage->pieces + passage->piece_count; piece++) {
		piece->iov_len = ev5_min(piece->iov_len, MAX_TRANSFER - passage->size);
		if (!alpha_may_access(memory, (uintptr_t)piece->iov_base, piece->iov_len, is_output(letter) ? PROT_WRITE : PROT_READ))
			return -EFAULT;
		passage->size += piece->iov_len;
	}
	passage->letter = letter;
	passage->buffer = ev5_try_alloc(passage->size + sizeof(struct stat));
	for (size_t i = 0; passage->buffer && !is_output(letter) && i < passage->piece_count; done += passage->pieces[i++].iov_len)
		alpha_read(memory, (uintptr_t)passage->pieces[i].iov_base, passage->buffer + done, passage->pieces[i].iov_len);
	return passage->buffer ? 0 : -ENOMEM;
}

static int take_memory(struct passage *passage, char letter, u64 address)
{
	bool is_list = letter == 'O' || letter == 'I';
	u64 size = letter == 's' ? 17 * sizeof(u64) : letter == 'x' ? sizeof(struct statx) : letter == 't' ? 2 * sizeof(struct timespec) :
		   *passage->next++;

	if (letter == 't' && !address)
		return 0;
	passage->pieces[0] = (struct iovec){ (void *)address, size };
	passage->piece_count = is_list ? size : 1;
	if (passage->piece_count > UIO_MAXIOV)
		return -EINVAL;
	if (is_list && alpha_get(passage->process, address, passage->pieces, size * sizeof(struct iovec)))
		return -EFAULT;
	return make_buffer(passage, letter);
}

/* Makes one argument of the host's call. Returns zero or a negated errno. */
static int pass_argument(struct passage *passage, char letter, long *host)
{
	struct alpha_process *process = passage->process;
	u64 given = strchr(".0RL#", letter) ? 0 : *passage->next++;
	char *path = passage->paths[passage->path_count % 2];
	int err = 0;

	switch (letter) {
	case 'f': /* A descriptor. */
	case 'd': /* That of a folder, or AT_FDCWD. */
	case '.': /* The current folder. Like the next three, it takes none of the program's arguments. */
		*host = letter == 'f' ? alpha_host_descriptor(process, given) : alpha_host_folder(process, letter == 'd' ? given : (u64)AT_FDCWD);
		break;
	case 'R':
	case 'L':
		*host = letter == 'R' ? AT_REMOVEDIR : AT_SYMLINK_NOFOLLOW;
		break;
	case '#': /* The size of the buffer. */
		*host = (long)passage->size;
		break;
	case 'p': /* A path. */
	case 'n': /* A text that is kept as it is. */
		passage->path_count++;
		err = !given ? 0 : letter == 'p' ? alpha_take_path(process, given, path) : take_text(process, given, path);
		*host = given ? (long)path : 0;
		break;
	case 'v': /* A plain value. */
	case '0':
		*host = (long)given;
		break;
	default: /* Bytes that go in (i) or out (o), and their number; lists of those (I, O); a stat, a statx, two times. */
		err = take_memory(passage, letter, given);
		*host = (long)passage->buffer;
	}
	return err;
}

static void make_stat64(u8 *buffer)
{
	struct stat host = *(struct stat *)buffer;
	const u64 words[17] = {
		host.st_dev, host.st_ino, host.st_rdev, host.st_size, host.st_blocks, host.st_mode | (u64)host.st_uid << 32,
		host.st_gid | (u64)host.st_blksize << 32, host.st_nlink, host.st_atim.tv_sec, host.st_atim.tv_nsec,
		host.st_mtim.tv_sec, host.st_mtim.tv_nsec, host.st_ctim.tv_sec, host.st_ctim.tv_nsec,
	};

	memcpy(buffer, words, sizeof(words));
}

static void hand_back(struct passage *passage, u64 result)
{
	u64 size = passage->letter == 'o' || passage->letter == 'O' ? result : passage->size, done = 0;

	if (passage->letter == 's')
		make_stat64(passage->buffer);
	for (size_t i = 0; i < passage->piece_count && done < size; done += passage->pieces[i++].iov_len)
		alpha_write(&passage->process->memory, (uintptr_t)passage->pieces[i].iov_base, passage->buffer + done,
			    ev5_min(passage->pieces[i].iov_len, size - done));
}

s64 alpha_pass_call(struct alpha_process *process, const struct alpha_syscall *call, const u64 *args)
{
	struct passage passage = { process, args };
	long host[ALPHA_ARGUMENTS] = {};
	s64 result = 0;

	for (size_t i = 0; call->signature[i] && !result; i++)
		result = pass_argument(&passage, call->signature[i], &host[i]);
	result = result ?: alpha_result(syscall(call->host, host[0], host[1], host[2], host[3], host[4], host[5]));
	if (result >= 0 && is_output(passage.letter))
		hand_back(&passage, result);
	free(passage.buffer);
	return result;
}

static s64 read_link_at(struct alpha_process *process, const u64 *args)
{
	u64 length = ev5_min(strlen(process->path), (u32)args[3]);
	char path[PATH_MAX];

	if (take_text(process, args[1], path) || strcmp(path, "/proc/self/exe") != 0)
		return alpha_pass_call(process, &(struct alpha_syscall){ .host = SYS_readlinkat, "dpo#" }, args);
	return alpha_put(process, args[2], process->path, length) ?: (s64)length;
}

static s64 read_link(struct alpha_process *process, const u64 *args)
{
	return read_link_at(process, (u64[]){ AT_FDCWD, args[0], args[1], args[2] });
}

static s64 truncate_path(struct alpha_process *process, const u64 *args)
{
	s64 fd = alpha_pass_call(process, &(struct alpha_syscall){ .host = SYS_openat, ".pv" }, (u64[]){ args[0], O_WRONLY | O_NONBLOCK });
	s64 result = fd < 0 ? fd : alpha_result(ftruncate((int)fd, (off_t)args[1]));

	if (fd >= 0)
		close((int)fd);
	return result;
}

#define PASS(number, name, signature)	{ number, NULL, SYS_##name, signature }

const struct alpha_syscall alpha_file_calls[] = {
	PASS(3, read, "fo#"),		PASS(4, write, "fi#"),		PASS(120, read, "fO#"),		PASS(121, write, "fI#"),
	PASS(349, pread64, "fo#v"),	PASS(350, pwrite64, "fi#v"),	PASS(19, lseek, "fvv"),		PASS(377, getdents64, "fo#"),
	PASS(425, newfstatat, ".ps0"),	PASS(426, newfstatat, ".psL"),	PASS(427, fstat, "fs"),		PASS(455, newfstatat, "dpsv"),
	PASS(522, statx, "dpvvx"),	PASS(33, faccessat, ".pv"),	PASS(462, faccessat, "dpv"),	PASS(549, faccessat2, "dpvv"),
	PASS(10, unlinkat, ".p0"),	PASS(137, unlinkat, ".pR"),	PASS(456, unlinkat, "dpv"),	PASS(136, mkdirat, ".pv"),
	PASS(451, mkdirat, "dpv"),	PASS(128, renameat2, ".p.p0"),	PASS(457, renameat2, "dpdp0"),	PASS(510, renameat2, "dpdpv"),
	PASS(9, linkat, ".p.p0"),	PASS(458, linkat, "dpdpv"),	PASS(57, symlinkat, "n.p"),	PASS(459, symlinkat, "ndp"),
	PASS(15, fchmodat, ".pv"),	PASS(124, fchmod, "fv"),	PASS(461, fchmodat, "dpv"),	PASS(16, fchownat, ".pvv0"),
	PASS(208, fchownat, ".pvvL"),	PASS(123, fchown, "fvv"),	PASS(453, fchownat, "dpvvv"),	PASS(475, utimensat, "dptv"),
	PASS(130, ftruncate, "fv"),	PASS(480, fallocate, "fvvv"),	PASS(95, fsync, "f"),		PASS(447, fdatasync, "f"),
	PASS(131, flock, "fv"),		PASS(413, fadvise64, "fvvv"),	PASS(60, umask, "v"),		PASS(452, mknodat, "dpvv"),
	{ 58, read_link }, { 460, read_link_at }, { 129, truncate_path }, {}
};
