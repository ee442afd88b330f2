#include "runtime/manager/port_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "runtime/confine/network_visit.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct order {
	int family, fd;
};

static void make_socket(void *context)
{
	struct order *order = context;

	order->fd = socket(order->family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int socket_inside(int pidfd, int family)
{
	struct order order = { family, -1 };

	return network_visit(pidfd, make_socket, &order) < 0 ? -1 : order.fd;
}

int port_socket_dial(int pidfd, int family, uint16_t port)
{
	AUTO_CLOSE int fd = socket_inside(pidfd, family);
	union address to = { .v6 = { .sin6_family = AF_INET6,
				     .sin6_port = htons(port),
				     .sin6_addr = IN6ADDR_LOOPBACK_INIT } };

	if (family == AF_INET)
		to.v4 = (struct sockaddr_in){ .sin_family = AF_INET,
					      .sin_port = htons(port),
					      .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
	    (connect(fd, &to.any, sizeof(to)) < 0 && errno != EINPROGRESS))
		return -1;
	return take_fd(&fd);
}

int port_socket_check(int fd, uint16_t port)
{
	union address own = { 0 };
	int failure = 0;

	if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof(failure) }) < 0 ||
	    getsockname(fd, &own.any, &(socklen_t){ sizeof(own) }) < 0)
		return -1;

	/* With no server, a socket that is given the very port it dials connects to itself. */
	if (ntohs(own.any.sa_family == AF_INET ? own.v4.sin_port : own.v6.sin6_port) == port)
		failure = ECONNREFUSED;
	errno = failure;
	return failure ? -1 : 0;
}
