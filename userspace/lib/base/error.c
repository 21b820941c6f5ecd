// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/error.h"

/* The gmon runtime defines this as empty: it has a lock, and a thread's storage may need malloc(). */
#ifndef EV5_PER_THREAD
#define EV5_PER_THREAD	__thread
#endif

struct ev5_front ev5_front;

static EV5_PER_THREAD char message[EV5_ERROR_BYTES];
static EV5_PER_THREAD bool was_misuse;

void ev5_set_error(bool misuse, const char *format, ...)
{
	/* The old message may be among the arguments. */
	char text[sizeof(message)];
	int cause = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(message, text, sizeof(text));
	was_misuse = misuse;
	errno = cause;
}

void ev5_set_cause(enum ev5_cause cause, const char *subject)
{
	if (ev5_front.word)
		ev5_front.word(cause, subject, message, sizeof(message));
}

const char *ev5_error(void)
{
	return message;
}

bool ev5_error_is_misuse(void)
{
	return was_misuse;
}
