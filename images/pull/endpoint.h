/* A URL's scheme, host and port, as libcurl's own parser sees them: what is checked is dialled. */
#pragma once

#include <netinet/in.h>

#include "runtime/policy/host_pattern.h"

#define ENDPOINT_NAME_SIZE (HOST_NAME_SIZE + sizeof(":65535"))

struct endpoint {
	bool is_plain;
	char host[HOST_NAME_SIZE]; /* normalized; an IPv6 address has its brackets */
	uint16_t port;
	char name[ENDPOINT_NAME_SIZE]; /* HOST:PORT. Messages show no more: a URL may be signed. */
	bool is_address;
	struct in6_addr address; /* IPv4 as ::ffff:a.b.c.d */
};

/* Returns `url` with its host normalized, for the caller to free. */
char *endpoint_parse(const char *url, struct endpoint *out, struct error *err);

bool endpoint_is_same(const struct endpoint *a, const struct endpoint *b);

/* By its spelling alone: "localhost" or an address. */
bool endpoint_is_loopback(const struct endpoint *endpoint);

struct in6_addr endpoint_map_ipv4(struct in_addr address);
