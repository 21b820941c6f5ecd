// SPDX-License-Identifier: LGPL-2.1-or-later
#include "producer/producer.h"

void ev5_producer_close(struct ev5_producer *producer)
{
	if (!producer)
		return;
	ev5_profile_free(&producer->head);
	ev5_kernel_free(&producer->kernel);
	producer->ops->close(producer);
}

void ev5_producer_note_as(struct ev5_producer *producer, enum ev5_cause cause, const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = ev5_profile_note_list(&producer->head, cause, format, args);
	va_end(args);
	if (text && producer->say)
		producer->say(text);
}
