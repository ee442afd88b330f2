/* Holding a call's reply until the gateway has carried out the changes made so far. */
#pragma once

#include "runtime/api/call.h"

/* Calls `then` from the event loop, unless the call has ended by then. One at a time. */
MUST_CHECK int gateway_wait_begin(struct call *call, void (*then)(struct call *call),
				  struct error *err);

/* For a call that ends. Harmless if it does not wait. */
void gateway_wait_abandon(struct call *call);
