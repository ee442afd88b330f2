/* A non-blocking, edge-triggered socket, with or without TLS: a peer's, or the manager's. */
#pragma once

#include <openssl/types.h>
#include <sys/types.h>

#include "runtime/manager/wakeup.h"

#define ENDPOINT_WAIT (-1)
#define ENDPOINT_BROKEN (-2)
#define ENDPOINT_NOT_TLS (-3) /* the peer speaks plain HTTP, and from now on so do we */

/* Starts zeroed, but for `fd`. */
struct endpoint {
	int fd; /* or -1 */
	SSL *tls;
	struct wakeup ready;
	bool readable, writable; /* until a call says otherwise */
	bool stirred;            /* since endpoint_trouble() last looked */
	bool input_ended, output_ended;
	void (*on_ready)(void *context);
	void *context;
};

/* Takes `fd`. `tls` may be NULL. Close it whether or not this succeeds. */
MUST_CHECK int endpoint_open(struct endpoint *end, struct event_base *base, int fd, SSL_CTX *tls,
			     void (*on_ready)(void *context), void *context);
void endpoint_close(struct endpoint *end);

/* These return a count, which is 0 once at the end of input, or one of the values above. */
ssize_t endpoint_read(struct endpoint *end, void *out, size_t size);
ssize_t endpoint_write(struct endpoint *end, const void *data, size_t length);

/* Returns 0 once, when it is done. */
ssize_t endpoint_end_output(struct endpoint *end);

/* POLLERR, POLLHUP and POLLRDHUP, which show even behind unread input; 0 if there is no news. */
int endpoint_trouble(struct endpoint *end);

/* For TCP: whether the peer has yet to receive some of our output. */
bool endpoint_has_backlog(const struct endpoint *end);

/* For TCP: whether the peer's host has ignored us for that long. One that only reads slowly has
 * not. */
bool endpoint_is_dead(const struct endpoint *end, int64_t timeout_ms);
