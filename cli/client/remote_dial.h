/* The way to a remote manager. It stands apart since a static program cannot look names up. */
#pragma once

#include "cli/client/remote.h"

/* Returns a connected, non-blocking socket. Plain http goes only where the token is safe. */
MUST_CHECK int remote_dial(const struct remote *remote, struct error *err);
