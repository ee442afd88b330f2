#include "netns/gateway/tunnel.h"

#include <string.h>

#include "netns/gateway/ip_address.h"
#include "netns/gateway/lookup.h"
#include "netns/gateway/session.h"
#include "netns/watch.h"

/* For each of the proxy's addresses but the last. */
#define CONNECT_MS 3000

struct tunnel {
	struct event_base *base;
	const struct proxy_server *server;
	struct lookup *lookup;
	struct lookup_result found;
	size_t next;
	int fd;
	struct event *ready;
	char buffer[PROXY_MAX_REPLY]; /* the request, and then the reply */
	size_t length;
	tunnel_done *done;
	void *context;
};

static void fail(struct tunnel *tunnel, const char *what, const char *detail)
{
	char failure[128];

	snprintf(failure, sizeof(failure), "the upstream proxy %s%s", what, detail);
	tunnel->done(tunnel->context, -1, failure);
}

/* It peeks first, since what follows the head is the server's. */
static void on_reply(int fd, short what, void *context)
{
	struct tunnel *tunnel = context;
	char *end = tunnel->buffer + tunnel->length, number[16];
	ssize_t n = recv(fd, end, sizeof(tunnel->buffer) - tunnel->length, MSG_PEEK);
	size_t head = 0;

	if (n < 0 && errno == EAGAIN)
		return;

	int status = n > 0 ? proxy_reply_status(tunnel->buffer, tunnel->length + n, &head) : -1;
	if (status < 0 ||
	    recv(fd, end, head - tunnel->length, 0) != (ssize_t)(head - tunnel->length)) {
		fail(tunnel, "gave no HTTP reply", "");
		return;
	}
	tunnel->length = head;
	snprintf(number, sizeof(number), "%d", status);
	if (status / 100 == 2) {
		watch_free(&tunnel->ready);
		tunnel->done(tunnel->context, take_fd(&tunnel->fd), NULL);
	} else if (status) {
		fail(tunnel, "answered ", number);
	} else if (head == sizeof(tunnel->buffer)) {
		fail(tunnel, "gave too long a reply", "");
	}
}

static void try_next(struct tunnel *tunnel, int errnum);

/* A failure to connect shows as one to send. A new socket has room for the whole request. */
static void on_connected(int fd, short what, void *context)
{
	struct tunnel *tunnel = context;

	if (what & EV_TIMEOUT ||
	    send(fd, tunnel->buffer, tunnel->length, 0) != (ssize_t)tunnel->length) {
		try_next(tunnel, what & EV_TIMEOUT ? ETIMEDOUT : errno);
		return;
	}
	tunnel->length = 0;
	watch_free(&tunnel->ready);
	tunnel->ready = event_new(tunnel->base, fd, EV_READ | EV_PERSIST, on_reply, tunnel);
	if (!tunnel->ready || event_add(tunnel->ready, NULL) < 0)
		fail(tunnel, "cannot be heard: ", strerror(errno));
}

static int start_connecting(struct tunnel *tunnel, const struct in6_addr *address)
{
	watch_free(&tunnel->ready);
	close_fd(&tunnel->fd);
	tunnel->fd = ip_address_connect(address, tunnel->server->port, SOCK_STREAM);
	if (tunnel->fd < 0)
		return -1;
	tunnel->ready = event_new(tunnel->base, tunnel->fd, EV_WRITE, on_connected, tunnel);
	if (!tunnel->ready)
		return -1;
	return tunnel->next < tunnel->found.count ? watch_for_ms(tunnel->ready, CONNECT_MS)
						  : event_add(tunnel->ready, NULL);
}

static void try_next(struct tunnel *tunnel, int errnum)
{
	for (; tunnel->next < tunnel->found.count; errnum = errno)
		if (start_connecting(tunnel, &tunnel->found.addresses[tunnel->next++]) == 0)
			return;
	fail(tunnel, "cannot be reached: ", errnum ? strerror(errnum) : tunnel->found.failure);
}

static void on_found(void *context, const struct lookup_result *result)
{
	struct tunnel *tunnel = context;

	lookup_free(take_ptr(&tunnel->lookup));
	tunnel->found = *result;
	try_next(tunnel, 0);
}

struct tunnel *tunnel_start(struct session *session, const char *host, uint16_t port,
			    tunnel_done *done, void *context)
{
	const struct proxy_server *server = &session->table->proxy.server;
	struct tunnel *tunnel = malloc(sizeof(*tunnel));

	if (!tunnel)
		return NULL;
	*tunnel = (struct tunnel){ .base = session->table->base,
				   .server = server,
				   .fd = -1,
				   .done = done,
				   .context = context };
	tunnel->length = proxy_request(tunnel->buffer, server, host, port);
	tunnel->lookup = lookup_start(session, server->host, AF_INET, on_found, tunnel);
	if (!tunnel->lookup)
		tunnel_free(take_ptr(&tunnel));
	return tunnel;
}

void tunnel_free(struct tunnel *tunnel)
{
	if (!tunnel)
		return;
	lookup_free(tunnel->lookup);
	watch_free(&tunnel->ready);
	close_fd(&tunnel->fd);
	free(tunnel);
}
