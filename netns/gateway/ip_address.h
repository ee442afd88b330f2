/* Addresses of either family in one type, as the policy takes them: IPv4 is ::ffff:a.b.c.d. */
#pragma once

#include <netinet/in.h>
#include <stdint.h>

/* Starts connecting a new, non-blocking socket of `type`, and returns it. Sets errno. */
int ip_address_connect(const struct in6_addr *address, uint16_t port, int type);

/* ::, which stands for an address that is not known, becomes "". */
void ip_address_format(char out[INET6_ADDRSTRLEN], const struct in6_addr *address);
