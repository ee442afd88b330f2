/*
 * Every session's datagrams arrive on the same sockets. Reading one is cheap and answering it is
 * not, so they are moved at once to an inbox of their session's, and the inboxes are served in
 * turns. A flood then overflows its own inbox, and not the socket's buffer.
 */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "netns/watch.h"

#define INBOX_MAX_LETTERS 2048
#define INBOX_MAX_BYTES (2 * 1024 * 1024)
#define INBOX_PER_TURN 16

struct session;

struct envelope {
	/* It must not empty or clear an inbox. */
	void (*deliver)(const struct envelope *envelope, const uint8_t *data);
	struct session *session;
	uint32_t address; /* with `port`, where it was sent */
	uint16_t port, source_port;
	size_t length;
};

/* Zeroed, it is empty. */
struct inbox {
	LIST_ENTRY(inbox) entry;
	STAILQ_HEAD(, letter) letters;
	size_t count, bytes;
};

struct inbox_round {
	struct event *turn;
	LIST_HEAD(, inbox) waiting;
};

MUST_CHECK int inbox_round_init(struct inbox_round *round, struct event_base *base);

/* Delivers all that waits, now. */
void inbox_round_finish(struct inbox_round *round);

/* Copies the datagram, or drops it if the inbox is full. */
void inbox_put(struct inbox_round *round, struct inbox *inbox, const struct envelope *envelope,
	       const uint8_t *data);

/* Drops what waits. */
void inbox_clear(struct inbox *inbox);
