/* A call from the event loop: soon, after a time, or whenever a descriptor is ready. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/error.h"

/* It lives inside its owner, so that arming a timer cannot run out of memory. */
struct wakeup {
	struct event event;
	struct event_base *base;
	void (*call)(void *context);
	void *context;
};

void wakeup_init(struct wakeup *wakeup, struct event_base *base, void (*call)(void *context),
		 void *context);

/* Until stopped. `what` is EV_READ, EV_WRITE and the like. Replaces an earlier descriptor. */
MUST_CHECK int wakeup_when_ready(struct wakeup *wakeup, int fd, short what, struct error *err);

/* Once. Replaces an earlier time. With 0, it lets everything else that is ready go first. */
void wakeup_after(struct wakeup *wakeup, int64_t ms);

/* Once, before the loop next waits. */
void wakeup_soon(struct wakeup *wakeup);

/* Harmless on one that is zeroed or stopped. Call it before closing the descriptor. */
void wakeup_stop(struct wakeup *wakeup);

bool wakeup_is_armed(const struct wakeup *wakeup);
