// SPDX-License-Identifier: GPL-2.0-only
#include <syslog.h>
#include <unistd.h>

#include "base/text.h"
#include "collector/notify.h"
#include "collector/protocol.h"

static char *manager;

/* syslog(3) would wait for its daemon. A path that begins with @ is an abstract one. */
static void send_datagram(const char *path, const char *text)
{
	struct sockaddr_un address = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return;
	snprintf(address.sun_path + (*path == '@'), sizeof(address.sun_path) - 1, "%s", path + (*path == '@'));
	sendto(fd, text, strlen(text), MSG_NOSIGNAL, (const void *)&address,
	       offsetof(struct sockaddr_un, sun_path) + ev5_min(strlen(path), sizeof(address.sun_path)));
	close(fd);
}

void ev5_notify_prepare(void)
{
	const char *path = getenv("NOTIFY_SOCKET");

	manager = path ? ev5_copy(path) : NULL;
	unsetenv("NOTIFY_SOCKET");
}

void ev5_notify(const char *state)
{
	if (manager)
		send_datagram(manager, state);
}

void ev5_syslog(const char *text)
{
	char *escaped = ev5_escape(text, ""), *line = ev5_format("<%d>ev5prof[%d]: %s", LOG_DAEMON | LOG_WARNING, getpid(), escaped);

	send_datagram(_PATH_LOG, line);
	free(line);
	free(escaped);
}
