// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "collector/control.h"

#define SILENCE_NS	(5 * NS_PER_S)
#define CALLS_AT_ONCE	64
#define SOCKET_TYPE	(SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK)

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

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* The user who listens there, or -1. */
static uid_t listener_at(const struct sockaddr_un *address)
{
	int probe = socket(AF_UNIX, SOCKET_TYPE, 0);
	uid_t user = connect(probe, (const void *)address, sizeof(*address)) ? (uid_t)-1 : ev5_control_peer(probe);

	close_if_open(&probe);
	return user;
}

/* Anyone can take such a name, so only one of this user's counts. Containers differ in their roots. */
static bool is_guarded(struct ev5_control *control)
{
	struct sockaddr_un address = { AF_UNIX };
	struct stat root = {};

	stat("/", &root);
	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "ev5prof/%u/%llx", geteuid(),
		 ev5_hash(ev5_hash(root.st_dev, root.st_ino), ev5_hash_text(control->path)));
	control->guard = socket(AF_UNIX, SOCKET_TYPE, 0);
	return (bind(control->guard, (const void *)&address, sizeof(address)) || listen(control->guard, SOMAXCONN)) &&
	       listener_at(&address) == geteuid();
}

static void watch(const struct ev5_control *control, int change, int fd)
{
	epoll_ctl(control->epoll, change, fd, &(struct epoll_event){ EPOLLIN });
}

static int bind_socket(struct ev5_control *control, const struct sockaddr_un *address)
{
	mode_t mask = umask(0177);
	struct stat status;
	int err;

	if (!lstat(control->path, &status) && S_ISSOCK(status.st_mode))
		unlink(control->path);
	watch(control, EPOLL_CTL_DEL, control->socket);
	close_if_open(&control->socket);
	control->socket = socket(AF_UNIX, SOCKET_TYPE, 0);
	err = control->socket < 0 || control->epoll < 0 || bind(control->socket, (const void *)address, sizeof(*address)) ||
	      listen(control->socket, SOMAXCONN) || lstat(control->path, &status);
	umask(mask);
	if (err)
		return ev5_fail("cannot listen at %s: %s; choose another place with --socket",
				control->path, strerror(errno));
	control->inode = status.st_ino;
	watch(control, EPOLL_CTL_ADD, control->socket);
	return 0;
}

int ev5_control_listen(struct ev5_control *control, const char *path)
{
	struct sockaddr_un address;
	int err;

	*control = (struct ev5_control){ path ? ev5_copy(path) : ev5_control_default_path(), !path, -1, .guard = -1 };
	control->epoll = epoll_create1(EPOLL_CLOEXEC);
	control->spare = open("/", O_PATH | O_CLOEXEC);
	err = ev5_control_address(&address, control->path) ?: path ? 0 : make_own_folder(control->path);
	if (!err && (is_guarded(control) || listener_at(&address) != (uid_t)-1))
		err = ev5_fail("a collector is already running: see 'ev5prof collector status', or stop it first");
	if (!err && !bind_socket(control, &address))
		return 0;
	ev5_control_close(control, false);
	return -1;
}

static bool is_in_place(const struct ev5_control *control)
{
	struct stat status;

	return !lstat(control->path, &status) && status.st_ino == control->inode;
}

int ev5_control_repair(struct ev5_control *control)
{
	struct sockaddr_un address;

	if (is_in_place(control))
		return 0;
	return ev5_control_address(&address, control->path) ?: (control->makes_folder ? make_own_folder(control->path) : 0) ?:
	       bind_socket(control, &address);
}

void ev5_caller_close(struct ev5_caller *caller)
{
	close_if_open(&caller->connection);
	close_if_open(&caller->file);
}

void ev5_control_close(struct ev5_control *control, bool remove)
{
	if (remove && is_in_place(control))
		unlink(control->path);
	while (control->count)
		ev5_caller_close(&control->callers[--control->count]);
	close_if_open(&control->socket);
	close_if_open(&control->guard);
	close_if_open(&control->spare);
	close_if_open(&control->epoll);
	free(control->path);
	control->path = NULL;
}

static struct ev5_caller take_out(struct ev5_control *control, size_t place)
{
	struct ev5_caller caller = control->callers[place];

	if (caller.deadline_ns)
		watch(control, EPOLL_CTL_DEL, caller.connection);
	memmove(control->callers + place, control->callers + place + 1, (--control->count - place) * sizeof(caller));
	return caller;
}

/* It gets the current error. */
static void turn_away(struct ev5_caller caller)
{
	ev5_control_reply(caller.connection, NULL);
	ev5_caller_close(&caller);
}

/* Fails for a caller that is to be turned away. */
static int receive_request(struct ev5_control *control, struct ev5_caller *caller)
{
	struct ev5_request *request = &caller->request;
	union ev5_descriptor_message extra = {};
	struct msghdr message = {
		.msg_iov = &(struct iovec){ request, sizeof(*request) },
		.msg_iovlen = 1,
		.msg_control = &extra,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	ssize_t got = recvmsg(caller->connection, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);

	if (got < 0 && errno == EAGAIN)
		return ev5_now() < caller->deadline_ns ? 0 : ev5_fail("the collector has waited in vain for a request");
	if (got >= 0 && message.msg_controllen && extra.header.cmsg_type == SCM_RIGHTS &&
	    extra.header.cmsg_len == CMSG_LEN(sizeof(int)))
		memcpy(&caller->file, CMSG_DATA(&extra.header), sizeof(caller->file));
	if (got != sizeof(*request) || request->version != EV5_CONTROL_VERSION ||
	    request->kind > EV5_DO_STOP_AND_DISCARD)
		return ev5_fail("the collector does not know this request: it is of another version");
	if (message.msg_flags & MSG_CTRUNC)
		return ev5_fail("the collector has no descriptor left for the file: raise its limit on open files");
	request->file_name[sizeof(request->file_name) - 1] = '\0';
	watch(control, EPOLL_CTL_DEL, caller->connection);
	caller->deadline_ns = 0;
	caller->asked_ns = ev5_now();
	return 0;
}

static void receive_requests(struct ev5_control *control)
{
	for (size_t i = control->count; i--;)
		if (control->callers[i].deadline_ns && receive_request(control, &control->callers[i]))
			turn_away(take_out(control, i));
}

/* The caller that has been silent for longest makes room. */
static int find_room(struct ev5_control *control)
{
	if (control->count < EV5_MAX_CALLERS)
		return 0;
	receive_requests(control);
	ev5_set_error(false, "the collector has too many callers: try again");
	for (size_t i = 0; i < control->count && control->count == EV5_MAX_CALLERS; i++)
		if (control->callers[i].deadline_ns)
			turn_away(take_out(control, i));
	return control->count < EV5_MAX_CALLERS ? 0 : -1;
}

/* Returns whether to look for another before those that are there have been served. */
static bool take_call(struct ev5_control *control)
{
	struct ev5_caller caller = { accept4(control->socket, NULL, NULL, SOCK_CLOEXEC), -1, ev5_now() + SILENCE_NS };
	uid_t peer = caller.connection < 0 ? 0 : ev5_control_peer(caller.connection);

	if (caller.connection < 0 && (errno == EMFILE || errno == ENFILE) && control->spare >= 0) {
		close_if_open(&control->spare);
		return true;
	}
	if (caller.connection < 0)
		return false;
	if (peer && peer != geteuid()) {
		ev5_set_error(false, "the collector is user %u's: only its owner and root can command it", geteuid());
		turn_away(caller);
	} else if (find_room(control)) {
		turn_away(caller);
	} else {
		control->callers[control->count++] = caller;
		watch(control, EPOLL_CTL_ADD, caller.connection);
	}
	return control->count < EV5_MAX_CALLERS;
}

void ev5_control_hear(struct ev5_control *control)
{
	if (control->spare < 0)
		control->spare = open("/", O_PATH | O_CLOEXEC);
	for (int calls = 0; calls < CALLS_AT_ONCE && take_call(control);)
		calls++;
	receive_requests(control);
}

bool ev5_control_next(struct ev5_control *control, bool status_only, struct ev5_caller *caller)
{
	for (size_t i = 0; i < control->count;) {
		if (control->callers[i].deadline_ns || (status_only && control->callers[i].request.kind != EV5_DO_STATUS)) {
			i++;
			continue;
		}
		*caller = take_out(control, i);
		/* One that was interrupted, or gave up, has withdrawn its request. */
		if (!poll(&(struct pollfd){ caller->connection, POLLRDHUP }, 1, 0))
			return true;
		ev5_caller_close(caller);
	}
	return false;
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
