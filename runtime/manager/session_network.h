/* A session's place on the network, and the record of what it does there. */
#pragma once

#include "netns/network.h"
#include "runtime/manager/session_state.h"

/* Starts the network, as the config file has it, with the hooks that lead to sessions. */
struct network *session_network_start(struct manager *manager, struct error *err);

/* `address` is 0, or the one that it had under an earlier manager. */
MUST_CHECK int session_network_attach(struct session *session, int netns_fd, uint32_t address,
				      struct error *err);

/* Harmless if it is not attached. */
void session_network_detach(struct session *session);

/* Records what happened to one of the session's connections, within its allowance of events. */
void session_network_on_event(void *owner, const struct network_event *event);

/* Takes one event of `kind` from this hour's allowance, if there is one left. */
bool session_network_may_store(struct session *session, enum flood_kind kind);

/* The bytes counted against its egress budget; 0 if it has none. */
uint64_t session_network_egress(const struct session *session);
