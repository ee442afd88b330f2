/* The IPv6 addresses that stand for an IPv4 one: mapped, NAT64 and 6to4. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/* Finds the IPv4 address inside, in host byte order. */
bool address_embedded(const struct in6_addr *address, uint32_t *out);

/* ::ffff:a.b.c.d, which is how one type holds addresses of both families. */
static inline struct in6_addr address_from_ipv4(uint32_t host_order)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), htonl(host_order) } };
}
