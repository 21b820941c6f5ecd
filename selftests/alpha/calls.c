// SPDX-License-Identifier: GPL-2.0-only
/* Makes the system calls of ordinary programs, prints what comes of each, and aborts. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define PAGE	8192

#define SHOW(call)								\
	({									\
		long result_ = (errno = 0, (long)(call));			\
		printf("%s = %ld, errno %d\n", #call, result_, result_ < 0 ? errno : 0);	\
		result_;							\
	})

static sigjmp_buf way_out;
static ucontext_t outer, inner;

static void use_files(void)
{
	int fd = open("file", O_RDWR | O_CREAT | O_EXCL, 0640), ends[2];
	char one[4] = "", two[8] = "";
	struct stat status;

	SHOW(open("file", O_CREAT | O_EXCL, 0));
	SHOW(writev(fd, (struct iovec[]){ { "abc", 3 }, { "defgh", 5 } }, 2));
	SHOW(pwrite(fd, "X", 1, 1) + lseek(fd, 0, SEEK_SET));
	SHOW(readv(fd, (struct iovec[]){ { one, 3 }, { two, 7 } }, 2));
	SHOW(read(fd, (void *)8, pwrite(fd, "i", 1, 8)));
	SHOW(ftruncate(fd, 5) + futimens(fd, (struct timespec[]){ { 5, 6 }, { 7, 8 } }) + fstat(fd, &status));
	printf("%s %s %o %ld %ld\n", one, two, status.st_mode, status.st_size, status.st_mtim.tv_nsec);
	SHOW(dup2(fd, 100) + fcntl(100, F_SETFL, O_APPEND) + (fcntl(100, F_GETFL) & (O_APPEND | O_ACCMODE)));
	SHOW(fcntl(fd, F_SETLK, &(struct flock){ F_WRLCK }) + isatty(fd) + close(100) + close(100));
	SHOW(pipe2(ends, O_NONBLOCK) + read(ends[0], one, 1));
	SHOW(write(ends[1], "z", 1) + poll(&(struct pollfd){ ends[0], POLLIN }, 1, 0));
	signal(SIGPIPE, SIG_IGN);
	SHOW(close(ends[0]) + write(ends[1], "z", 1));
}

static void use_folders(void)
{
	struct dirent **names;
	char text[4096] = "";

	SHOW(mkdir("folder", 0700) + link("file", "folder/hard") + symlink("hard", "folder/soft") + chdir("folder"));
	SHOW(readlink("soft", text, sizeof(text)) + rename("soft", "other") + truncate("other", 2) + access("other", W_OK));
	SHOW(symlink("loop", "loop") + open("loop", O_RDONLY));
	SHOW(scandir(".", &names, NULL, alphasort));
	printf("%s %s\n", names[2]->d_name, strrchr(getcwd(text, sizeof(text)), '/'));
	SHOW(chdir("..") + rmdir("folder"));
	SHOW(unlink("folder/hard") + unlink("folder/other") + unlink("folder/loop") + rmdir("folder"));
}

static void use_memory(void)
{
	char *huge = mmap(NULL, 1UL << 32, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	char *grown = malloc(1 << 20), *shared, byte;
	int fd = open("file", O_RDWR);

	huge[3UL << 30] = 5;
	SHOW(huge[3UL << 30] + huge[0] + munmap(huge + 1, PAGE));
	SHOW(munmap(huge, 1UL << 32));
	memset(grown, 'g', 1 << 20);
	SHOW(((char *)realloc(grown, 50 << 20))[(1 << 20) - 1]);
	shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	shared[0] = 'M';
	SHOW(pread(fd, &byte, 1, 0) + pwrite(fd, "W", 1, 1));
	printf("%c %c\n", byte, shared[1]);
	SHOW(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, open("file", O_RDONLY), 0));
	SHOW(unlink("file"));
}

static void note_signal(int number)
{
	printf("signal %d\n", number);
}

static void escape(int number, siginfo_t *information, void *context)
{
	printf("signal %d at %p\n", number, number == SIGSEGV ? information->si_addr : NULL);
	siglongjmp(way_out, 1);
}

static void use_signals(void)
{
	static char stack[1 << 16];
	volatile long zero = 0;
	sigset_t set;

	signal(SIGUSR1, note_signal);
	SHOW(sigemptyset(&set) + sigaddset(&set, SIGUSR1) + sigprocmask(SIG_BLOCK, &set, NULL) + raise(SIGUSR1));
	SHOW(sigprocmask(SIG_UNBLOCK, &set, NULL));
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = escape, .sa_flags = SA_SIGINFO | SA_ONSTACK }, NULL);
	sigaction(SIGFPE, &(struct sigaction){ .sa_sigaction = escape, .sa_flags = SA_SIGINFO }, NULL);
	if (!sigsetjmp(way_out, 1))
		*(volatile long *)(zero + 16) = 1;
	if (!sigsetjmp(way_out, 1))
		zero = 100 / zero;
}

static void take_turns(void)
{
	puts("in a coroutine");
	swapcontext(&inner, &outer);
}

int main(void)
{
	static char stack[1 << 16];
	struct timespec before, after;
	struct utsname system;

	use_files();
	use_folders();
	use_memory();
	use_signals();
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&inner, take_turns, 0);
	swapcontext(&outer, &inner);
	SHOW(clock_gettime(CLOCK_MONOTONIC, &before) + usleep(20000) + clock_gettime(CLOCK_MONOTONIC, &after));
	SHOW((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= 20000000);
	SHOW(uname(&system) + getrusage(RUSAGE_SELF, &(struct rusage){}) + sysconf(_SC_PAGESIZE) + (getuid() == geteuid()));
	printf("the end, on %s\n", system.machine);
	fflush(stdout);
	abort();
}
