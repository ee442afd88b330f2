/* Whether a tenant may have a session, and this node can hold it. The host is not changed. */
#pragma once

#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

/* For a ttl that the request took from its environment: it is cut to max_ttl, not refused. */
void session_admit_clamp_ttl(struct session *session, const struct tenant *tenant);

/* Gives the session its deadlines. `locked` is the locked environment that it is from, or NULL. */
MUST_CHECK int session_admit_lifetime(struct session *session, const struct tenant *tenant,
				      const struct environment *locked, struct error *err);

/* The session is in the manager's list, so it counts among what is in use. */
MUST_CHECK int session_admit_resources(struct session *session, struct error *err);
