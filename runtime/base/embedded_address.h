/* The IPv6 addresses that stand for an IPv4 one: mapped, NAT64 and 6to4. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/* Finds the IPv4 address inside, in host byte order. */
bool address_embedded(const struct in6_addr *address, uint32_t *out);
