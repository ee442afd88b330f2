/* Following a route that sends server-sent events, each a JSON object on one `data:` line. */
#pragma once

#include "cli/client/exchange.h"

/* Visits each event as it happens, until the manager ends the stream. */
MUST_CHECK int event_stream_follow(const struct client *client, const struct url *url,
				   client_visitor *visit, void *context, struct error *err);

/* For a caller with a loop of its own: the events arrive in the reply's body. */
struct exchange *event_stream_open(const struct client *client, const struct url *url,
				   struct error *err);

/* Visits and consumes the events on the whole lines of `text`. */
MUST_CHECK int event_stream_parse(struct buffer *text, client_visitor *visit, void *context,
				  struct error *err);
