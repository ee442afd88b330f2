/* Callers that wait for the gateway to catch up, each for a bounded time. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

struct event_base;

struct flush_queue {
	TAILQ_HEAD(, flush) waiting;
	uint64_t last_serial;
};

void flush_queue_init(struct flush_queue *queue);

/* Forgets those that are waiting, without calling them. */
void flush_queue_release(struct flush_queue *queue);

/* Returns the serial that finishes it, or 0 on failure. */
uint64_t flush_queue_add(struct flush_queue *queue, struct event_base *base, int64_t wait_ms,
			 void (*done)(void *context), void *context);

/* Has the event loop call everyone up to `serial`. */
void flush_queue_finish(struct flush_queue *queue, uint64_t serial);
