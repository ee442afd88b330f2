/* The address of the TCP listener, or of one of its peers. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "runtime/base/error.h"

#define FRONT_ADDRESS_TEXT_SIZE (INET6_ADDRSTRLEN + sizeof("[]:65535"))

union front_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* "192.0.2.1:443", "[::1]:443" or "localhost:443". Port 0 means any free one. */
MUST_CHECK int front_address_parse(const char *text, union front_address *out, struct error *err);
bool front_address_is_loopback(const union front_address *address);

/* Returns `out`. */
char *front_address_format(char out[FRONT_ADDRESS_TEXT_SIZE], const union front_address *address);
