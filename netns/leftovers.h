/*
 * Set elements of sessions that have ended, which the kernel could not take out at the time. They
 * open nothing, since no interface index is used twice, and they are tried again until they go.
 */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "netns/elements.h"

struct leftovers {
	struct event_base *base;
	struct netlink *nftables;
	LIST_HEAD(, leftover) waiting;
};

/* Takes the elements out of the kernel, now or later, and frees their list. */
void leftovers_remove(struct leftovers *leftovers, struct elements *elements);

/* Forgets those that wait, when the table is about to go. */
void leftovers_release(struct leftovers *leftovers);
