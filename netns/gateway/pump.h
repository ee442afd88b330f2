/*
 * Threads that splice busy flows, so that relays use more than one core. A pump is lent two sockets
 * for a moment. It shares nothing else with the event loop, and looks at none of the bytes.
 */
#pragma once

#include <stdint.h>

#include "runtime/base/error.h"

struct event_base;
struct pump;

struct pump_result {
	uint64_t taken;   /* bytes read; all but the last `left` were written */
	const void *rest; /* those, until the next loan */
	size_t left;
	int read_errnum, write_errnum; /* or 0 */
};

/* Starts one for each core, if there are several. They have the caller's privileges. */
MUST_CHECK int pump_start_all(struct event_base *base, struct error *err);

/*
 * Has an idle pump move up to `most` bytes, or returns NULL. When it has stopped, the event loop
 * calls `on_stopped`, which must call pump_recall().
 */
struct pump *pump_lend(int from, int to, uint64_t most, void (*on_stopped)(void *context),
		       void *context);

/* Ends the loan. When this returns, the pump no longer touches the sockets. */
struct pump_result pump_recall(struct pump *pump);
