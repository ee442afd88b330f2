/*
 * Leads an inspected connection through its tenant's worker:
 *
 *     client <-relay-> unix stream <-worker-> unix stream <-detour-> server
 *
 * The worker never has a real socket, so it cannot outlast a revocation or pass the egress budget.
 */
#pragma once

#include "netns/gateway/destination.h"
#include "netns/gateway/flow.h"

struct detour {
	struct connection connection; /* its two sockets count as one more */
	int worker, server;
	struct flow up, down;
	void (*on_change)(void *owner);
};

/*
 * Takes `*server`, and on success puts there the stream on which the worker expects the client.
 * `on_change` is called with the relay's owner, and may free the detour. Cutting the relay must.
 */
struct detour *detour_start(struct connection *relay, int *server, void (*on_change)(void *owner));

/* Whether all that the worker had for the server has been sent, or never will be. */
bool detour_has_delivered(const struct detour *detour);

/* After this its counts of bytes are final. */
void detour_close(struct detour *detour);

void detour_free(struct detour *detour);
