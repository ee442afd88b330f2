/*
 * Counts what a session sends against its egress budget. The manager, which stores the count, hears
 * of it each second, after each 64th of the budget and at each flush: a crash forgets no more.
 */
#pragma once

#include <sys/queue.h>

#include "netns/gateway_channel.h"

LIST_HEAD(meter_list, meter);

struct meter_options {
	struct event_base *base;
	struct gateway_channel *manager;
	struct meter_list *unreported;   /* shared by all */
	void (*on_spent)(void *context); /* from the event loop, or meter_settle_all() */
	void *context;
};

/* Zeroed, it counts nothing and has no limit. */
struct meter {
	LIST_ENTRY(meter) entry;
	struct meter_options options;
	struct link_id link;
	uint64_t budget, sent, reported;
	struct event *due;
};

MUST_CHECK int meter_init(struct meter *meter, const struct gateway_attach *attach,
			  const struct meter_options *options);
void meter_release(struct meter *meter);

/* How much more may be sent. For these two `meter` may be NULL, which is no limit. */
uint64_t meter_room(const struct meter *meter);
void meter_add(struct meter *meter, uint64_t bytes);

void meter_settle_all(struct meter_list *unreported);
