/*
 * Connects to a destination that the policy allows. A name is resolved now, and each address that
 * it leads to is checked just before that very address is dialled, or given to the operator's
 * proxy. Only a proxy that is set to resolve names is given one.
 */
#pragma once

#include "netns/gateway/destination.h"

struct dial;

struct dial_outcome {
	enum network_event_type type; /* ALLOWED, REFUSED or FAILED */
	int fd;                       /* ALLOWED: connected, and the receiver's */
	struct in6_addr peer;         /* ALLOWED; :: if only the proxy knows it */
	char address[INET6_ADDRSTRLEN];
	char reason[160];
};

/*
 * Borrows `session` and `to`. Calls `done` once, from the event loop. The caller frees the dial, in
 * `done` at the latest.
 */
struct dial *dial_start(struct session *session, const struct destination *to,
			void (*done)(void *context, const struct dial_outcome *outcome),
			void *context);
void dial_free(struct dial *dial);
