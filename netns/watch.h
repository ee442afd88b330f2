/* Small conveniences over libevent's events. */
#pragma once

#include <event2/event.h>

#include "runtime/base/cleanup.h"
#include "runtime/base/clock.h"

/* Frees `*event`, if there is one, and clears it. */
static inline void watch_free(struct event **event)
{
	if (*event)
		event_free(take_ptr(event));
}

/* Starts the event, or restarts it, with a timeout. */
static inline int watch_for_ms(struct event *event, int64_t ms)
{
	struct timeval timeout = clock_timeval(ms);

	return event_add(event, &timeout);
}
