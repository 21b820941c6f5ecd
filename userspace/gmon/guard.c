// SPDX-License-Identifier: LGPL-2.1-or-later
#include <pthread.h>
#include <unistd.h>

#include "guard.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void hold_back_interruptions(struct guard *guard)
{
	sigset_t all;

	guard->error = errno;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &guard->signals);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
}

static void allow_interruptions(const struct guard *guard)
{
	pthread_setcancelstate(guard->cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &guard->signals, NULL);
	errno = guard->error;
}

void guard_enter(struct guard *guard)
{
	hold_back_interruptions(guard);
	pthread_mutex_lock(&lock);
}

bool guard_try_enter(struct guard *guard)
{
	hold_back_interruptions(guard);
	if (!pthread_mutex_trylock(&lock))
		return true;
	allow_interruptions(guard);
	return false;
}

int guard_leave(const struct guard *guard, int result)
{
	pthread_mutex_unlock(&lock);
	allow_interruptions(guard);
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

static void take_back_signal(int number, const sigset_t *pending_before)
{
	sigset_t raised;

	sigemptyset(&raised);
	sigaddset(&raised, number);
	if (!sigismember(pending_before, number))
		sigtimedwait(&raised, NULL, &(struct timespec){});
}

int write_all(int fd, const void *bytes, size_t size)
{
	sigset_t pending;
	ssize_t written;
	int cause;

	sigpending(&pending);
	while (size && (written = write(fd, bytes, size)) >= 0) {
		bytes = (const char *)bytes + written;
		size -= written;
	}
	cause = size ? errno : 0;
	if (cause == EPIPE || cause == EFBIG)
		take_back_signal(cause == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
	return -cause;
}

/* Past stdio, whose lock and buffer are the program's. */
void say(const char *format, ...)
{
	static char line[1024] = "ev5prof-gmon: ";
	const size_t prefix = strlen("ev5prof-gmon: ");
	size_t length;
	va_list args;

	va_start(args, format);
	vsnprintf(line + prefix, sizeof(line) - prefix, format, args);
	va_end(args);
	for (length = 0; line[length]; length++)
		if ((u8)line[length] < ' ')
			line[length] = '?';
	line[length] = '\n';
	write_all(STDERR_FILENO, line, length + 1);
}
