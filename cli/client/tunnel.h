/* Joining a connected socket to a port inside a session (docs/ports.md). */
#pragma once

#include "cli/client/client.h"

/* Carries bytes both ways, and passes on each direction's end. Returns once both have ended. */
MUST_CHECK int tunnel_carry(const struct client *client, const struct url *url, int fd,
			    struct error *err);
