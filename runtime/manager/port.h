/* One connection from a caller to a TCP server inside a session. It buffers nothing. */
#pragma once

#include "runtime/manager/session.h"

#define PORT_MAX_CONNECTIONS 256

struct port;

/* All are required. None may close the port. */
struct port_hooks {
	/* The server has accepted, or has room again after a short write. */
	void (*on_writable)(void *context);

	/* A length of 0 is the end of the server's output. */
	void (*on_output)(void *context, const char *data, size_t length);

	/* The last call: the connection was not made, or is lost. */
	void (*on_failed)(void *context, const struct error *err);
};

struct port *port_open(struct session *session, const struct caller *caller, uint16_t number,
		       const struct port_hooks *hooks, void *context, struct error *err);

/* After the first on_writable. Returns how much it took. */
size_t port_write(struct port *port, const void *data, size_t length);
void port_end_input(struct port *port);

/* While held, nothing is read, and so the server waits. */
void port_hold_output(struct port *port, bool hold);

/* `port` may be NULL. */
void port_close(struct port *port);
