// SPDX-License-Identifier: GPL-2.0-only
/* Preloaded, it makes the module seem to be of the next ABI version. */
#include <sys/syscall.h>
#include <unistd.h>

#include <ev5prof.h>

int ioctl(int fd, unsigned long request, void *argument)
{
	int result = syscall(SYS_ioctl, fd, request, argument);

	if (!result && request == EV5PROF_IOC_INFO)
		((struct ev5prof_info *)argument)->abi_version++;
	return result;
}
