// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <unistd.h>

#include "collector/protocol.h"

#define ROOT_SOCKET	"/run/ev5prof/collector"
/* How long a caller waits. A save can have many symbol tables to read, and a stop takes less than 30 s. */
#define PATIENCE_S	30
#define STOP_PATIENCE_S	40
#define SAVE_PATIENCE_S	330

char *ev5_control_default_path(void)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");

	if (!geteuid())
		return ev5_format(ROOT_SOCKET);
	if (runtime && *runtime == '/')
		return ev5_format("%s/ev5prof/collector", runtime);
	return ev5_format("/tmp/ev5prof-%u/collector", geteuid());
}

int ev5_control_address(struct sockaddr_un *address, const char *path)
{
	*address = (struct sockaddr_un){ AF_UNIX };
	if (strlen(path) >= sizeof(address->sun_path))
		return ev5_fail("the socket's path is longer than %zu bytes: choose another with --socket",
				sizeof(address->sun_path) - 1);
	memcpy(address->sun_path, path, strlen(path));
	return 0;
}

uid_t ev5_control_peer(int connection)
{
	struct ucred peer = { .uid = -1 };

	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer.uid;
}

static int explain_connect(const char *path, bool is_default)
{
	bool absent = errno == ENOENT || errno == ECONNREFUSED;

	if (errno == EACCES)
		return ev5_fail("the collector at %s is another user's: only its owner and root can command it", path);
	if (!absent)
		return ev5_fail("cannot reach the collector at %s: %s", path, strerror(errno));
	if (is_default && geteuid() && !access(ROOT_SOCKET, F_OK))
		return ev5_fail("no collector of this user is running; only root can command root's");
	return ev5_fail("no collector is running%s%s: start one with 'ev5prof collector start'",
			is_default ? "" : " at ", is_default ? "" : path);
}

int ev5_control_connect(const char *given)
{
	char *path = given ? ev5_copy(given) : ev5_control_default_path();
	int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	int err = ev5_control_address(&address, path);

	setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ PATIENCE_S }, sizeof(struct timeval));
	if (!err && connect(connection, (const void *)&address, sizeof(address)))
		err = explain_connect(path, !given);
	if (!err && !given && ev5_control_peer(connection) != geteuid())
		err = ev5_fail("another user listens at %s: choose another place with --socket", path);
	free(path);
	if (err && connection >= 0)
		close(connection);
	return err ?: connection;
}

int ev5_control_ask(int connection, const struct ev5_request *request, int file,
		    struct ev5_reply *reply)
{
	union ev5_descriptor_message extra = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ (void *)request, sizeof(*request) },
		.msg_iovlen = 1,
		.msg_control = file < 0 ? NULL : &extra,
		.msg_controllen = file < 0 ? 0 : sizeof(extra),
	};
	int seconds = file >= 0 ? SAVE_PATIENCE_S : request->kind >= EV5_DO_STOP ? STOP_PATIENCE_S : PATIENCE_S;
	ssize_t got;

	memcpy(CMSG_DATA(&extra.header), &file, sizeof(file));
	*reply = (struct ev5_reply){};
	/* A refusal may come first, and then the request only resets the connection. */
	sendmsg(connection, &message, MSG_NOSIGNAL);
	/* A socket's own timeout can come an eighth late. */
	poll(&(struct pollfd){ connection, POLLIN }, 1, seconds * 1000);
	got = recv(connection, reply, sizeof(*reply) - 1, MSG_DONTWAIT);
	if (got < 0 && errno == ECONNRESET)
		got = recv(connection, reply, sizeof(*reply) - 1, MSG_DONTWAIT);
	if (got < 0 && errno == EAGAIN)
		return ev5_fail("the collector has not answered within %d s: see whether its process is stopped", seconds);
	if (got <= 0)
		return ev5_fail("the collector ended without an answer");
	return reply->verdict != EV5_DONE ? ev5_fail("%s", reply->text) : 0;
}
