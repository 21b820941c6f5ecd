// SPDX-License-Identifier: GPL-2.0-only
/* Preloaded, it delays the opening of binaries while ./hold exists, and says so by ./held. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int fstatat(int directory, const char *path, struct stat *status, int flags)
{
	while (!access("hold", F_OK)) {
		close(creat("held", 0600));
		usleep(10000);
	}
	return syscall(SYS_newfstatat, directory, path, status, flags);
}
