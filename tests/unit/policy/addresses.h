/* Addresses from their text. They are only classified: these tests open no socket. */
#pragma once

#include <arpa/inet.h>

#include "tests/unit/claims.h"

static inline uint32_t ipv4(const char *text)
{
	struct in_addr address;

	assert_claim(text, inet_pton(AF_INET, text, &address) == 1);
	return ntohl(address.s_addr);
}

static inline struct in6_addr mapped(uint32_t address)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), htonl(address) } };
}

/* IPv4 is mapped. */
static inline struct in6_addr ipv6(const char *text)
{
	struct in6_addr address;

	return inet_pton(AF_INET6, text, &address) == 1 ? address : mapped(ipv4(text));
}
