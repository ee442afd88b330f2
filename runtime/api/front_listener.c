#include "runtime/api/front_listener.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/param.h>

/* The front of a manager that was just killed may hold the port a moment longer. */
#define BIND_TRIES 50
#define BIND_RETRY_MS 10

#define KEEPALIVE_PROBES 4

/* Accepted sockets inherit these, so the front needs no setsockopt. */
static int set_options(int fd, int family, int64_t timeout_ms)
{
	const struct {
		int level, name, value;
	} options[] = {
		{ SOL_SOCKET, SO_REUSEADDR, 1 },
		{ SOL_SOCKET, SO_KEEPALIVE, 1 },
		{ IPPROTO_TCP, TCP_NODELAY, 1 },
		{ IPPROTO_TCP, TCP_KEEPIDLE, MAX(timeout_ms / 3000, 1) },
		{ IPPROTO_TCP, TCP_KEEPINTVL, MAX(timeout_ms / 6000, 1) },
		{ IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES },
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (setsockopt(fd, options[i].level, options[i].name, &options[i].value,
			       sizeof(int)) < 0)
			return -1;
	if (family == AF_INET6)
		return setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	return 0;
}

static int bind_patiently(int fd, const union front_address *address)
{
	for (int tries = 1; bind(fd, &address->any, sizeof(*address)) < 0; tries++) {
		if (errno != EADDRINUSE || tries == BIND_TRIES)
			return -1;
		poll(NULL, 0, BIND_RETRY_MS);
	}
	return 0;
}

int front_listener_open(union front_address *address, int64_t timeout_ms, struct error *err)
{
	int family = address->any.sa_family;
	AUTO_CLOSE int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	char text[FRONT_ADDRESS_TEXT_SIZE];

	front_address_format(text, address);
	if (fd >= 0 && set_options(fd, family, timeout_ms) == 0 &&
	    bind_patiently(fd, address) == 0 && listen(fd, SOMAXCONN) == 0 &&
	    getsockname(fd, &address->any, &(socklen_t){ sizeof(*address) }) == 0)
		return take_fd(&fd);
	error_sys(err, "cannot listen on %s", text);
	return error_remedy(err, "choose a free port, on an address that this host has");
}
