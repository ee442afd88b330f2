/* Addresses of either family in one type, as the policy takes them: IPv4 is ::ffff:a.b.c.d. */
#pragma once

#include <netinet/in.h>
#include <stdint.h>

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct in6_addr ip_address_from_ipv4(uint32_t host_order);

/* A mapped address becomes an AF_INET one. Returns its length. */
socklen_t ip_address_to_socket(const struct in6_addr *address, uint16_t port,
			       union socket_address *out);

void ip_address_format(char out[INET6_ADDRSTRLEN], const struct in6_addr *address);
