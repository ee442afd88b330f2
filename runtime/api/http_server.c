#include "runtime/api/http_state.h"

#include <sys/socket.h>

#include "runtime/base/unix_socket.h"

/* Out of descriptors, the listener stays readable; waiting clients keep their place. */
#define REST_MS 50

/* The socket's mode already says so. This holds if someone loosens that. */
static bool is_our_user(int fd)
{
	struct ucred peer;

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) == 0 &&
	       peer.uid == geteuid();
}

static void on_acceptable(void *context)
{
	struct http_server *server = context;
	AUTO_CLOSE int fd = accept4(server->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd >= 0 && is_our_user(fd)) {
		http_connection_open(server, take_fd(&fd), NULL);
	} else if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED) {
		wakeup_stop(&server->accepting);
		wakeup_after(&server->resting, REST_MS);
	}
}

static void on_rested(void *context)
{
	struct http_server *server = context;
	struct error ignored;

	if (wakeup_when_ready(&server->accepting, server->fd, EV_READ, &ignored) < 0)
		wakeup_after(&server->resting, REST_MS);
}

int http_server_listen(struct http_server *server, int dir_fd, const char *name, struct error *err)
{
	server->fd = unix_socket_bind(dir_fd, name, SOCK_STREAM | SOCK_NONBLOCK);
	if (server->fd < 0)
		return error_sys(err, "cannot make %s", name);
	server->listening = true;
	server->dir_fd = dir_fd;
	server->name = name;
	if (listen(server->fd, SOMAXCONN) < 0)
		return error_sys(err, "cannot listen on %s", name);
	wakeup_init(&server->accepting, server->base, on_acceptable, server);
	wakeup_init(&server->resting, server->base, on_rested, server);
	return wakeup_when_ready(&server->accepting, server->fd, EV_READ, err);
}

int http_server_admit(struct http_server *server, const struct caller *caller, struct error *err)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot take another request");

	AUTO_CLOSE int theirs = pair[1];
	if (!http_connection_open(server, pair[0], caller))
		return error_set(err, ERROR_UNAVAILABLE, "cannot hold another request");
	return take_fd(&theirs);
}

void http_server_cut(struct http_server *server, http_caller_test *may_stay, void *context)
{
	struct http_connection *http;

	LIST_FOREACH(http, &server->connections, entry) {
		if (!http->is_remote || http->lingering || may_stay(context, &http->caller))
			continue;
		http->broken = true;
		http_connection_stir(http);
	}
}

void http_server_close(struct http_server *server)
{
	if (server->listening) {
		server->listening = false;
		wakeup_stop(&server->accepting);
		wakeup_stop(&server->resting);
		unlinkat(server->dir_fd, server->name, 0);
		close_fd(&server->fd);
	}
	while (!LIST_EMPTY(&server->connections))
		http_connection_close(LIST_FIRST(&server->connections));
}
