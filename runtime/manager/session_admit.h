/* Whether a tenant may have a session, and this node can hold it. It changes nothing on the host.
 */
#pragma once

#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

/* Gives the session its deadlines. `locked` is the locked environment that it is from, or NULL. */
MUST_CHECK int session_admit_lifetime(struct session *session, const struct tenant *tenant,
				      const struct environment *locked, struct error *err);

/* The session is in the manager's list, so it counts among what is in use. */
MUST_CHECK int session_admit_resources(struct session *session, const struct tenant *tenant,
				       struct error *err);
