/*
 * Who gives way when there are too many connections. One that carries an admitted request never
 * does. Of the idle rest, the oldest of the source that has most goes first, so a flood pushes out
 * its own connections and a newcomer always gets in. It does no I/O.
 */
#pragma once

#include <sys/queue.h>

#include "runtime/api/front_address.h"

struct seat {
	TAILQ_ENTRY(seat) entry;
	struct source *source;
	bool is_idle;
	void *owner;
};

struct roster {
	size_t count, most, most_idle_per_source;
	void *index; /* of the sources, for tsearch() */
	TAILQ_HEAD(, source) sources;
};

void roster_init(struct roster *roster, size_t most);

/* A source is an IPv4 address or an IPv6 /64. The seat starts idle. Fails if memory is short. */
MUST_CHECK int roster_join(struct roster *roster, struct seat *seat,
			   const union front_address *peer);
void roster_leave(struct roster *roster, struct seat *seat);
void roster_set_idle(struct seat *seat, bool is_idle);

/* The seat that must leave now that `newcomer` has joined, which may be that one; or NULL. */
struct seat *roster_surplus(const struct roster *roster, const struct seat *newcomer);
