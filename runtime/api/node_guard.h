/* What being one of several nodes asks of every request. */
#pragma once

#include "runtime/api/call.h"

/* Takes "/nodes/NAME" off the start of the call's target. Fails if that is another node. */
MUST_CHECK int node_guard_take_prefix(struct call *call, struct error *err);

/* Refuses a routed call that would change what the declared files own. */
MUST_CHECK int node_guard_declared(struct call *call, struct error *err);
