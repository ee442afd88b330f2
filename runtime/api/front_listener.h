/* The TCP listener. The manager makes and keeps it, so that it outlasts any one front. */
#pragma once

#include "runtime/api/front_address.h"

/* Sets the port that was chosen. A peer that stays silent is given up after about `timeout_ms`. */
MUST_CHECK int front_listener_open(union front_address *address, int64_t timeout_ms,
				   struct error *err);
