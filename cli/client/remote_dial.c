#include "cli/client/remote_dial.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#define CONNECT_TIMEOUT_MS 10000

static bool is_loopback(const struct sockaddr *address)
{
	const struct sockaddr_in *ipv4 = (const void *)address;
	const struct sockaddr_in6 *ipv6 = (const void *)address;

	if (address->sa_family == AF_INET)
		return ntohl(ipv4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
	return address->sa_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&ipv6->sin6_addr);
}

/* Keystrokes go out at once, and a quiet stream notices a dead peer in about two minutes. */
static void tune(int fd)
{
	static const int settings[][3] = {
		{ IPPROTO_TCP, TCP_NODELAY, 1 },   { SOL_SOCKET, SO_KEEPALIVE, 1 },
		{ IPPROTO_TCP, TCP_KEEPIDLE, 30 }, { IPPROTO_TCP, TCP_KEEPINTVL, 15 },
		{ IPPROTO_TCP, TCP_KEEPCNT, 6 },
	};

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		setsockopt(fd, settings[i][0], settings[i][1], &settings[i][2], sizeof(int));
}

/* Sets errno. */
static int dial(const struct addrinfo *address)
{
	AUTO_CLOSE int fd =
		socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct pollfd watch = { .fd = fd, .events = POLLOUT };
	int failure = ETIMEDOUT;

	if (fd < 0)
		return -1;
	tune(fd);
	if (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS)
		return -1;
	if (TEMP_FAILURE_RETRY(poll(&watch, 1, CONNECT_TIMEOUT_MS)) > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof(failure) });
	errno = failure;
	return failure ? -1 : take_fd(&fd);
}

/* The address decides, not the name: "localhost" can be made to lead anywhere. */
static int dial_any(const struct remote *remote, const struct addrinfo *addresses,
		    struct error *err)
{
	error_set(err, ERROR_FORBIDDEN, "plain http would show the token to the network");
	error_remedy(err, "use https, or accept that with SESSIONCTL_ALLOW_PLAIN_HTTP=1");
	for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
		if (!remote->is_https && !remote->plain_http_permitted &&
		    !is_loopback(address->ai_addr))
			continue;

		int fd = dial(address);
		if (fd >= 0)
			return fd;
		error_sys(err, "cannot connect");
		error_remedy(err, "check SESSIONCTL_HOST, and that sessiond listens there");
	}
	return -1;
}

int remote_dial(const struct remote *remote, struct error *err)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *addresses;
	int failure = getaddrinfo(remote->host, remote->port, &hints, &addresses);

	if (failure) {
		error_set(err, ERROR_UNAVAILABLE, "cannot look it up: %s", gai_strerror(failure));
		return error_remedy(err, "check SESSIONCTL_HOST");
	}

	int fd = dial_any(remote, addresses, err);
	freeaddrinfo(addresses);
	return fd;
}
