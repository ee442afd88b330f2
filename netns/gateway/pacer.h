/*
 * Lets only so many of a session's dials be under way, in the order asked. Dialling is the costly
 * part of a connection, for the gateway and for the host's DNS. So a flood waits here, in its own
 * session, and not in the queues that all of them share.
 *
 * A turn lapses after a moment, so that a slow host holds up no other. One that is abandoned is
 * not free any sooner, or hanging up at once would be a way round.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include "netns/watch.h"

#define PACER_TURNS 64
#define PACER_TURN_MS 250

struct pacer {
	struct event *timer;
	TAILQ_HEAD(, pacer_ticket) waiting;
	int64_t lapses_at_ms[PACER_TURNS];
};

struct pacer_ticket {
	TAILQ_ENTRY(pacer_ticket) entry;
	struct pacer *pacer;
	struct event *go;
	int64_t *turn, lapses_at_ms; /* NULL while it waits */
};

MUST_CHECK int pacer_init(struct pacer *pacer, struct event_base *base);

/* Every ticket must have left. */
void pacer_release(struct pacer *pacer);

/* Activates `go` when it is the ticket's turn. */
void pacer_join(struct pacer *pacer, struct pacer_ticket *ticket, struct event *go);

/* The work is done, and its turn is free. */
void pacer_finish(struct pacer_ticket *ticket);

/* Harmless on a zeroed ticket. */
void pacer_leave(struct pacer_ticket *ticket);
