#include "cli/client/transport.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "runtime/base/unix_socket.h"

static struct ucred peer_of(int fd)
{
	struct ucred peer = { .uid = (uid_t)-1 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

int transport_open(struct transport *transport, const char *root, struct error *err)
{
	AUTO_CLOSE int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int fd =
		root_fd < 0 ? -1 : unix_socket_connect(root_fd, TRANSPORT_SOCKET, SOCK_STREAM);

	*transport = (struct transport){ .fd = -1 };
	if (fd < 0) {
		error_sys(err, "cannot reach the manager at %s/" TRANSPORT_SOCKET, root);
		if (err->errnum == EACCES)
			error_remedy(err, "a manager serves only the user that runs it");
		return -1;
	}

	/* Requests carry secrets, and anyone can plant a socket under a shared folder. */
	uid_t owner = peer_of(fd).uid;
	if (owner != geteuid() && owner != 0) {
		error_set(err, ERROR_FORBIDDEN, "the manager in %s belongs to uid %u", root, owner);
		return error_remedy(err, "use a state directory of your own");
	}
	transport->fd = take_fd(&fd);
	return 0;
}

int transport_open_remote(struct transport *transport, const struct remote *remote,
			  struct error *err)
{
	*transport = (struct transport){ .fd = remote->dial(remote, err), .tls = remote->tls };
	if (transport->fd >= 0 && remote->is_https) {
		transport->link =
			remote->tls->open(remote->trust, transport->fd, remote->host, err);
		if (!transport->link)
			close_fd(&transport->fd);
	}
	return transport->fd < 0 ? error_prefix(err, "the manager at %s", remote->authority) : 0;
}

bool transport_is_absent(const struct error *err)
{
	return err->errnum == ENOENT || err->errnum == ECONNREFUSED;
}

void transport_close(struct transport *transport)
{
	if (transport->link)
		transport->tls->close(take_ptr(&transport->link));
	close_fd(&transport->fd);
}

ssize_t transport_send(struct transport *transport, const void *data, size_t length)
{
	if (transport->link)
		return transport->tls->send(transport->link, data, length);
	return send(transport->fd, data, length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t transport_receive(struct transport *transport, void *out, size_t size)
{
	ssize_t n = transport->link ? transport->tls->receive(transport->link, out, size)
				    : recv(transport->fd, out, size, MSG_DONTWAIT);

	/* A reset only says that the manager closed without reading all that we sent. */
	return n < 0 && errno == ECONNRESET ? 0 : n;
}

int transport_end_sending(struct transport *transport)
{
	if (transport->link)
		return transport->tls->end_sending(transport->link);
	return shutdown(transport->fd, SHUT_WR);
}

int transport_wait(struct transport *transport, short events)
{
	struct pollfd watch = { .fd = transport->fd, .events = events };

	return TEMP_FAILURE_RETRY(poll(&watch, 1, -1)) < 0 ? POLLERR : watch.revents;
}

pid_t transport_peer_pid(const struct transport *transport)
{
	return peer_of(transport->fd).pid;
}
