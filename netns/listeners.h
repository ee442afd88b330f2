/*
 * The sockets that the gateway serves, which take privileges to make. The manager keeps them, so
 * what sessions send while the gateway restarts waits for it.
 */
#pragma once

#include "netns/protocol.h"

/* Opens them in the calling thread's namespace. The caller closes them, after a failure too. */
MUST_CHECK int listeners_open(int sockets[SOCKET_COUNT], struct error *err);
