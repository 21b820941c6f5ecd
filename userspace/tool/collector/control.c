// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "collector/control.h"

#define ROOT_SOCKET	"/run/ev5prof/collector"

union descriptor_message {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static char *default_path(void)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");

	if (!geteuid())
		return ev5_format(ROOT_SOCKET);
	if (runtime && *runtime == '/')
		return ev5_format("%s/ev5prof/collector", runtime);
	return ev5_format("/tmp/ev5prof-%u/collector", geteuid());
}

static int set_address(struct sockaddr_un *address, const char *path)
{
	*address = (struct sockaddr_un){ AF_UNIX };
	if (strlen(path) >= sizeof(address->sun_path))
		return ev5_fail("the socket's path is longer than %zu bytes: choose another with --socket",
				sizeof(address->sun_path) - 1);
	memcpy(address->sun_path, path, strlen(path));
	return 0;
}

/* In /tmp, someone else could have made it first. */
static int make_own_folder(const char *socket_path)
{
	char *copy = ev5_copy(socket_path), *folder = dirname(copy);
	struct stat status;
	int err = 0;

	if ((mkdir(folder, 0755) && errno != EEXIST) || lstat(folder, &status))
		err = ev5_fail("cannot make %s: %s; choose another place with --socket", folder,
			       strerror(errno));
	else if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		err = ev5_fail("%s is not this user's folder: choose another place with --socket", folder);
	free(copy);
	return err;
}

/* The lock, unlike the socket, goes with a killed collector. */
static int take_lock(struct ev5_control *control)
{
	char *path = ev5_format("%s.lock", control->path);

	control->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	free(path);
	if (control->lock >= 0 && !flock(control->lock, LOCK_EX | LOCK_NB))
		return 0;
	if (errno == EWOULDBLOCK)
		return ev5_fail("a collector is already running: see 'ev5prof collector status', or stop it first");
	return ev5_fail("cannot lock %s.lock: %s; choose another place with --socket", control->path,
			strerror(errno));
}

static int bind_socket(struct ev5_control *control, const struct sockaddr_un *address)
{
	mode_t mask = umask(0177);
	struct stat status;
	int err;

	if (!lstat(control->path, &status) && S_ISSOCK(status.st_mode))
		unlink(control->path);
	control->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	err = control->socket < 0 || bind(control->socket, (const void *)address, sizeof(*address)) ||
	      listen(control->socket, SOMAXCONN);
	umask(mask);
	if (err)
		return ev5_fail("cannot listen at %s: %s; choose another place with --socket",
				control->path, strerror(errno));
	return 0;
}

int ev5_control_listen(struct ev5_control *control, const char *path)
{
	struct sockaddr_un address;

	*control = (struct ev5_control){ path ? ev5_copy(path) : default_path(), -1, -1 };
	if (!set_address(&address, control->path) && (path || !make_own_folder(control->path)) &&
	    !take_lock(control) && !bind_socket(control, &address))
		return 0;
	ev5_control_close(control, false);
	return -1;
}

void ev5_control_close(struct ev5_control *control, bool remove)
{
	if (remove && control->path)
		unlink(control->path);
	if (control->socket >= 0)
		close(control->socket);
	if (control->lock >= 0)
		close(control->lock);
	free(control->path);
	*control = (struct ev5_control){ NULL, -1, -1 };
}

static uid_t peer_of(int connection)
{
	struct ucred peer = { .uid = -1 };

	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer.uid;
}

static int receive_request(int connection, struct ev5_request *request, int *file)
{
	union descriptor_message extra = {};
	struct msghdr message = {
		.msg_iov = &(struct iovec){ request, sizeof(*request) },
		.msg_iovlen = 1,
		.msg_control = &extra,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	ssize_t got;

	/* A caller that says nothing must not hold up the collection. */
	setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 2 }, sizeof(struct timeval));
	got = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
	if (got >= 0 && message.msg_controllen && extra.header.cmsg_type == SCM_RIGHTS &&
	    extra.header.cmsg_len == CMSG_LEN(sizeof(int)))
		memcpy(file, CMSG_DATA(&extra.header), sizeof(*file));
	if (got != sizeof(*request) || request->version != EV5_CONTROL_VERSION ||
	    request->kind > EV5_DO_STOP_AND_DISCARD)
		return ev5_fail("the collector does not know this request: it is of another version");
	request->file_name[sizeof(request->file_name) - 1] = '\0';
	return 0;
}

int ev5_control_accept(struct ev5_control *control, struct ev5_request *request, int *file)
{
	int connection = accept4(control->socket, NULL, NULL, SOCK_CLOEXEC);
	uid_t peer = peer_of(connection);

	*file = -1;
	if (connection < 0)
		return -1;
	if (peer && peer != geteuid())
		ev5_set_error(false, "the collector is user %u's: only its owner and root can command it",
			      geteuid());
	else if (!receive_request(connection, request, file))
		return connection;
	ev5_control_reply(connection, NULL);
	if (*file >= 0)
		close(*file);
	close(connection);
	return -1;
}

static void send_reply(int connection, enum ev5_verdict verdict, const char *text)
{
	struct ev5_reply reply = { verdict };

	snprintf(reply.text, sizeof(reply.text), "%s", text);
	send(connection, &reply, offsetof(struct ev5_reply, text) + strlen(reply.text) + 1,
	     MSG_NOSIGNAL | MSG_DONTWAIT);
}

void ev5_control_reply(int connection, const char *json)
{
	send_reply(connection, json ? EV5_DONE : EV5_FAILED, json ?: ev5_error());
}

void ev5_control_reply_partly(int connection)
{
	send_reply(connection, EV5_DONE_IN_PART, ev5_error());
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
	char *path = given ? ev5_copy(given) : default_path();
	int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	int err = set_address(&address, path);

	if (!err && connect(connection, (const void *)&address, sizeof(address)))
		err = explain_connect(path, !given);
	if (!err && !given && peer_of(connection) != geteuid())
		err = ev5_fail("another user listens at %s: choose another place with --socket", path);
	free(path);
	if (err && connection >= 0)
		close(connection);
	return err ?: connection;
}

int ev5_control_ask(int connection, const struct ev5_request *request, int file,
		    struct ev5_reply *reply)
{
	union descriptor_message extra = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ (void *)request, sizeof(*request) },
		.msg_iovlen = 1,
		.msg_control = file < 0 ? NULL : &extra,
		.msg_controllen = file < 0 ? 0 : sizeof(extra),
	};
	ssize_t got;

	memcpy(CMSG_DATA(&extra.header), &file, sizeof(file));
	*reply = (struct ev5_reply){};
	/* A refusal may come first, and then the request only resets the connection. */
	sendmsg(connection, &message, MSG_NOSIGNAL);
	got = recv(connection, reply, sizeof(*reply) - 1, 0);
	if (got < 0 && errno == ECONNRESET)
		got = recv(connection, reply, sizeof(*reply) - 1, 0);
	if (got <= 0)
		return ev5_fail("the collector ended without an answer");
	return reply->verdict != EV5_DONE ? ev5_fail("%s", reply->text) : 0;
}
