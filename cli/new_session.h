/* Making a request that creates a session, whether --image is a stored name or a file. */
#pragma once

#include "cli/invocation.h"

/* Refuses a call that does not say, in just one way, what the session is made from. */
MUST_CHECK int new_session_check(const struct invocation *call, struct error *err);

/* Sends `call->session`, and returns whatever the request yields, or NULL. */
typedef void *session_request(struct invocation *call, struct error *err);

/*
 * Completes `call->session` and returns the result of `request`. An image file that the manager
 * knows costs no further request; one that it does not is uploaded, and `request` is repeated.
 */
void *new_session_request(struct invocation *call, session_request *request, struct error *err);
