/* The gateway's end of its control socket: it carries out the manager's orders. */
#pragma once

#include "netns/gateway/intake.h"

struct control {
	struct session_table sessions;
	struct intake intake;
	struct event *flush;
	uint64_t flush_serial;
};

/* `control` is zeroed. The event loop ends when the manager has gone, or cannot be obeyed. */
MUST_CHECK int control_start(struct control *control, struct event_base *base,
			     size_t max_connections, struct error *err);
