/* Where a session's packet was going, and what the session's policy says of that. */
#pragma once

#include "netns/gateway/session.h"

struct destination {
	uint32_t address; /* as the session gave it */
	uint16_t port;
	bool udp;
	bool approved;             /* by a person, for this connection */
	bool named;                /* `address` is a synthetic one that a lookup returned */
	char host[HOST_NAME_SIZE]; /* that name, or else the address */
};

struct destination destination_of(const struct session *session, uint32_t address, uint16_t port);

static inline uint32_t destination_service(const struct destination *to)
{
	return to->port | (to->udp ? SERVICE_UDP : 0);
}

/* The port on our loopback that stands in for it, or 0. */
uint16_t destination_mock(const struct session *session, const struct destination *to);

/* Why the session may not connect there; NULL if it may. */
const char *destination_refusal(const struct session *session, const struct destination *to);

/* The same, once it is dialled. `peer` is the real address, or :: if only a proxy knows it. */
const char *destination_review(const struct session *session, const struct destination *to,
			       const struct in6_addr *peer);

/* Whether it is refused only until a person approves it. */
bool destination_may_ask(const struct session *session, const struct destination *to);

/* Takes back the approval of each connection that a deny entry of `revoked` covers. */
void destination_revoke(struct session *session, const struct allowlist *revoked);

/* An event about a connection. It borrows from its arguments. */
struct network_event destination_event(const struct destination *to, enum network_event_type type,
				       const char *reason);
