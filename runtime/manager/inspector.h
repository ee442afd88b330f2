/* Sends the connections that have request rules or secrets through their tenant's inspector. */
#pragma once

#include "netns/network.h"
#include "runtime/manager/session_state.h"

/* Before a new session starts: checks its secrets, and marks the hosts that are to be inspected. */
MUST_CHECK int inspector_admit(struct session *session, struct error *err);

bool inspector_is_needed(const struct session *session);

/* The path of the authorities against which servers are verified. */
const char *inspector_trust_store(const struct manager *manager);

/* The hook of struct network_options. */
void inspector_on_connection(void *owner, struct network_inspection *inspection);

/* After a secret has been set or removed. */
void inspector_refresh_secret(struct manager *manager, const char *tenant, const char *name);

void inspector_stop_all(struct manager *manager);
