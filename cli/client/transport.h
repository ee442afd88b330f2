/*
 * The byte stream to a manager. Nothing else in the client knows what carries it, so another kind
 * of connection changes this module alone.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "cli/client/remote.h"

#define TRANSPORT_SOCKET "sessiond.sock"

/* Receive into this much or more, a TLS record, or poll() may miss what is left over. */
#define TRANSPORT_LEAST_RECEIVE ((size_t)16 * 1024)

struct transport {
	int fd; /* for poll() only */
	const struct tls_library *tls;
	struct tls_link *link; /* or NULL */
};

/* Connects to the manager of the state directory `root`. */
MUST_CHECK int transport_open(struct transport *transport, const char *root, struct error *err);

MUST_CHECK int transport_open_remote(struct transport *transport, const struct remote *remote,
				     struct error *err);

/* Whether transport_open() failed because no manager is there. */
bool transport_is_absent(const struct error *err);

void transport_close(struct transport *transport);

/*
 * As send(), recv() and shutdown(SHUT_WR). They never block and never raise SIGPIPE. EAGAIN can
 * follow a poll() that said otherwise. What was not sent must be offered again, unchanged.
 */
ssize_t transport_send(struct transport *transport, const void *data, size_t length);
ssize_t transport_receive(struct transport *transport, void *out, size_t size);
int transport_end_sending(struct transport *transport);

/* Waits for one of poll()'s `events`, or for a hang-up. Returns those that happened. */
int transport_wait(struct transport *transport, short events);

/* The manager's pid, or 0 if it is not visible from here. */
pid_t transport_peer_pid(const struct transport *transport);
