/* Asks the operator's proxy for a connection. It has no deadline of its own. */
#pragma once

#include <stdint.h>

struct session;
struct tunnel;

/* `fd` is the receiver's, with nothing of the proxy's left on it; or it is -1, with `failure`. */
typedef void tunnel_done(void *context, int fd, const char *failure);

/* Borrows `session`. Calls `done` once, from the event loop, and it may free the tunnel. */
struct tunnel *tunnel_start(struct session *session, const char *host, uint16_t port,
			    tunnel_done *done, void *context);
void tunnel_free(struct tunnel *tunnel);
