#include "netns/gateway/ip_address.h"

#include <arpa/inet.h>

#include "netns/tcp_socket.h"

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

/* A mapped address becomes an AF_INET one. Returns its length. */
static socklen_t to_socket(const struct in6_addr *address, uint16_t port, union socket_address *out)
{
	if (IN6_IS_ADDR_V4MAPPED(address)) {
		out->ipv4 = (struct sockaddr_in){ .sin_family = AF_INET,
						  .sin_port = htons(port),
						  .sin_addr = { address->s6_addr32[3] } };
		return sizeof(out->ipv4);
	}
	out->ipv6 = (struct sockaddr_in6){ .sin6_family = AF_INET6,
					   .sin6_port = htons(port),
					   .sin6_addr = *address };
	return sizeof(out->ipv6);
}

int ip_address_connect(const struct in6_addr *address, uint16_t port, int type)
{
	union socket_address peer;
	socklen_t length = to_socket(address, port, &peer);
	AUTO_CLOSE int fd = socket(peer.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || (type == SOCK_STREAM && tcp_socket_tune(fd) < 0) ||
	    (connect(fd, &peer.any, length) < 0 && errno != EINPROGRESS))
		return -1;
	return take_fd(&fd);
}

void ip_address_format(char out[INET6_ADDRSTRLEN], const struct in6_addr *address)
{
	if (IN6_IS_ADDR_UNSPECIFIED(address))
		*out = '\0';
	else if (IN6_IS_ADDR_V4MAPPED(address))
		inet_ntop(AF_INET, &address->s6_addr32[3], out, INET6_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, address, out, INET6_ADDRSTRLEN);
}
