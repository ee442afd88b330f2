/* What kind of place an address is. IPv4 addresses are in host byte order. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/embedded_address.h"

enum address_class {
	ADDRESS_PUBLIC, /* documentation ranges too */
	ADDRESS_LOOPBACK,
	ADDRESS_PRIVATE,
	ADDRESS_LINK_LOCAL,
	ADDRESS_CGNAT,
	ADDRESS_MULTICAST,
	ADDRESS_BENCHMARKING,
	ADDRESS_METADATA,
	ADDRESS_RESERVED,
};

static inline uint32_t address_mask(unsigned prefix_length)
{
	return prefix_length ? UINT32_MAX << (32 - prefix_length) : 0;
}

enum address_class address_classify(uint32_t address);

/* An address that carries an IPv4 one has that one's class. */
enum address_class address_classify6(const struct in6_addr *address);

/* The prefix length of the special range that holds `address`; 0 if it is public. */
unsigned address_range_length(uint32_t address);
