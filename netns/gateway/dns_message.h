/* DNS queries in and replies out, over ldns. It does no I/O. */
#pragma once

#include <stddef.h>

#include "runtime/policy/host_pattern.h"

#define DNS_MAX_REPLY 512
#define DNS_MAX_WIRE_NAME 255

enum dns_code {
	DNS_NOERROR = 0,
	DNS_FORMERR = 1,
	DNS_SERVFAIL = 2,
	DNS_NOTIMP = 4,
	DNS_REFUSED = 5,
};

enum dns_kind {
	DNS_ADDRESS,    /* A */
	DNS_INCIDENTAL, /* what clients ask beside A, unbidden: AAAA, HTTPS, SRV, PTR */
	DNS_OTHER,
	DNS_BAD_NAME,
	DNS_UNSUPPORTED,
	DNS_MALFORMED,
};

struct dns_query {
	enum dns_kind kind;
	char name[HOST_NAME_SIZE]; /* normalized; for DNS_BAD_NAME, escaped */

	/* For the reply to repeat. */
	uint16_t id, type, class;
	uint8_t opcode;
	bool recursion_desired, edns;
	uint8_t wire_name[DNS_MAX_WIRE_NAME];
	size_t wire_length; /* 0: there is no question */
};

/* Returns false for what deserves no reply at all. */
MUST_CHECK bool dns_query_parse(const uint8_t *data, size_t length, struct dns_query *out);

/* With an `address` of 0 there is no answer record. Returns the length, or 0 on failure. */
size_t dns_reply_build(uint8_t out[DNS_MAX_REPLY], const struct dns_query *query,
		       enum dns_code code, uint32_t address);
