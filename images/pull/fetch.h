/* A request and the redirects that follow it. Each hop is checked as the first one is. */
#pragma once

#include "images/pull/transfer.h"

/*
 * `registry` is where the pull began, which decides whether plain HTTP may be used. Returns 1 if
 * the reply came from the URL's own origin, and 0 if a redirect left it, and the credentials
 * behind.
 */
MUST_CHECK int fetch_run(struct client *client, const struct endpoint *registry,
			 const struct transfer *first, struct reply *reply, struct error *err);

/* Whether `to` may be spoken to without TLS, in a pull from `registry`. */
bool fetch_permits_plain(const struct destination_policy *policy, const struct endpoint *registry,
			 const struct endpoint *to);

/* Fails unless the status is 200 or 206. `err->errnum` is EAGAIN if trying again may help. */
MUST_CHECK int fetch_check_status(const struct reply *reply, struct error *err);
