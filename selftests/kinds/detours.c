// SPDX-License-Identifier: GPL-2.0-only
/* detours vfork|signal|altstack: ways into code that are no plain calls. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../workloads/spin.h"

static volatile sig_atomic_t has_come;

static NOINLINE void forker(void)
{
	if (!vfork())
		_exit(0);
	wait(NULL);
	stay();
}

static NOINLINE void handler(int number)
{
	spin(30 * MS);
	has_come = 1;
}

static NOINLINE void waiter(void)
{
	while (!has_come)
		;
}

static NOINLINE void armer(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1000 }, NULL);
	waiter();
	stay();
}

int main(int argc, char **argv)
{
	for (int i = 0; *argv[1] == 'v' && i < 300; i++)
		forker();
	sigaltstack(&(stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 }, NULL);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = *argv[1] == 'a' ? SA_ONSTACK : 0 }, NULL);
	if (*argv[1] != 'v')
		armer();
	return 0;
}
