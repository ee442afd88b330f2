/* A long job whose reply is lines of JSON, each with a `type`, ending in `done` or `error`. */
#pragma once

#include "cli/client/exchange.h"

/* Waits for one more line of a reply that has begun. */
json_t *line_stream_next(struct exchange *exchange, struct error *err);

/* Posts `body`, visits each line but the last, and returns the `done` line's `key`. */
json_t *line_stream_follow(const struct client *client, const struct url *url, const json_t *body,
			   const char *key, client_visitor *visit, void *context,
			   struct error *err);
