/* Joining a connected socket to a port inside a session (docs/ports.md). */
#pragma once

#include "cli/client/exchange.h"

/* Returns once the session's server has accepted. ERROR_CONFLICT if none listens. */
struct exchange *tunnel_open(const struct client *client, const char *session, int port,
			     struct error *err);

/* Carries bytes both ways, and passes on each direction's end. Returns once both have ended. */
MUST_CHECK int tunnel_carry(struct exchange *exchange, int fd, struct error *err);
