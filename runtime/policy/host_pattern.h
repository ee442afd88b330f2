/* One allow or deny entry, and the one spelling of a host name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/error.h"

#define HOST_NAME_SIZE 254
#define HOST_PATTERN_TEXT_SIZE (HOST_NAME_SIZE + 16)

/* A service is a TCP port, or this bit and a UDP port. */
#define SERVICE_UDP 0x10000U

enum host_pattern_kind {
	PATTERN_NAME,     /* name */
	PATTERN_WILDCARD, /* *.name: any depth below `name`, but not `name` itself */
	PATTERN_NETWORK,  /* an IPv4 address or CIDR */
	PATTERN_ANY,      /* *: every public name and address */
};

struct host_pattern {
	enum host_pattern_kind kind;
	char name[HOST_NAME_SIZE]; /* normalized, without "*." */
	uint32_t address;          /* host byte order */
	uint8_t prefix_length;
	uint16_t port; /* 0: every TCP port */
	bool udp;      /* then there is a port */
};

static inline uint32_t host_pattern_service(const struct host_pattern *pattern)
{
	return pattern->port | (pattern->udp ? SERVICE_UDP : 0);
}

/* Reads an entry as a person writes it, international names included. */
MUST_CHECK int host_pattern_parse(const char *text, struct host_pattern *out, struct error *err);

/* The canonical spelling, which parses back to the same pattern. Returns `out`. */
char *host_pattern_format(char out[HOST_PATTERN_TEXT_SIZE], const struct host_pattern *pattern);

/*
 * Normalizes an untrusted name from the wire: lower case, no trailing dot. Returns false unless it
 * is made of non-empty labels of letters, digits, '-' and '_', within DNS's lengths.
 */
MUST_CHECK bool host_name_normalize(char out[HOST_NAME_SIZE], const char *name, size_t length);

/* Resolvers read a name whose last label is a number as an address, in any of several bases. */
bool host_name_is_numeric(const char *name);

/* These compare the hosts that two entries stand for, and ignore ports. */
bool host_extent_covers(const struct host_pattern *outer, const struct host_pattern *inner);
bool host_extent_equals(const struct host_pattern *a, const struct host_pattern *b);
bool host_extent_meets(const struct host_pattern *a, const struct host_pattern *b);
