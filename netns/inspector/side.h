/* The client's or the server's side of a connection: a non-blocking socket, with or without TLS. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>
#include <openssl/ssl.h>
#include <stdbool.h>

#include "runtime/base/cleanup.h"

/* The most that one read or write moves: a TLS record. */
#define SIDE_BLOCK 16384

struct side {
	int fd;
	SSL *tls; /* or NULL */
	struct event *ready;
	bool input_ended;
	bool was_cut; /* its input ended with an error, or without TLS's close_notify */
	bool output_ended;
};

/* Takes `fd`, even on failure. `on_ready` is edge-triggered: work until nothing moves. */
MUST_CHECK int side_open(struct side *side, struct event_base *base, int fd,
			 event_callback_fn on_ready, void *context);
void side_close(struct side *side);

/* Returns the first byte without taking it, or -1 if there is none, now or ever. */
int side_peek(struct side *side);

/* Takes `tls`, which may be NULL after a failure. */
MUST_CHECK int side_start_tls(struct side *side, SSL *tls);

/* Returns 1 when it is done, 0 to wait, and -1 if it failed. */
int side_shake_hands(struct side *side);

/* Returns how many bytes there were. */
size_t side_read(struct side *side, char out[SIDE_BLOCK]);

/* Returns whether `pending` shrank. If nothing can ever be written, it is dropped. */
bool side_write(struct side *side, struct evbuffer *pending);

/* A half-close. Without `is_whole`, TLS lets the peer know that the stream was cut short. */
void side_end_output(struct side *side, bool is_whole);
