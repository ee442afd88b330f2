/* The addresses and ports that the manager, the ruleset and the gateway agree on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/policy/address.h"

#define IPV4(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

#define GATEWAY_ADDRESS IPV4(169, 254, 53, 1)

/* Link-local, so that it hides no routable host, and clear of every cloud's metadata service. */
#define SESSION_NETWORK IPV4(169, 254, 64, 0)
#define SESSION_PREFIX_LENGTH 18
#define SESSION_SLOTS (1U << (32 - SESSION_PREFIX_LENGTH))

#define DNS_MAX_QUERY 1024

/* A relayed UDP datagram, with its header, is shorter. A power of two. */
#define DATAGRAM_LIMIT 8192

#define DNS_PORT 53
#define HTTP_PORT 80
#define HTTPS_PORT 443

/* On the gateway namespace's loopback, where only tproxy can deliver a session's packet. */
#define RELAY_PORT 15001 /* TCP and UDP */
#define RESPONDER_PORT 15002

#define REFUSAL_LOG_GROUP 1

struct subnet {
	uint32_t address;
	unsigned prefix_length;
};

static inline bool subnet_holds(struct subnet subnet, uint32_t address)
{
	return (address & address_mask(subnet.prefix_length)) == subnet.address;
}

static inline bool is_session_address(uint32_t address)
{
	return subnet_holds((struct subnet){ SESSION_NETWORK, SESSION_PREFIX_LENGTH }, address);
}

static inline bool is_web_port(uint16_t port)
{
	return port == HTTP_PORT || port == HTTPS_PORT;
}
