/* Where a session's packet was going, and what the session's policy says of that. */
#pragma once

#include "netns/gateway/session.h"

struct destination {
	uint32_t address; /* as the session gave it */
	uint16_t port;
	bool named;                /* `address` is a synthetic one that a lookup returned */
	char host[HOST_NAME_SIZE]; /* that name, or else the address */
};

struct destination destination_of(const struct session *session, uint32_t address, uint16_t port);

/* Why the session may not connect there over TCP; NULL if it may. */
const char *destination_refusal(const struct session *session, const struct destination *to);

/* An event about a TCP connection. It borrows from its arguments. */
struct network_event destination_event(const struct destination *to, enum network_event_type type,
				       const char *reason);
