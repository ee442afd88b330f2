/* One request and its reply, on a connection of their own. */
#pragma once

#include "cli/client/client.h"
#include "cli/client/reply.h"
#include "cli/client/transport.h"

#define AUTO_EXCHANGE CLEANUP(exchange_free)

struct request {
	const char *method;
	const struct url *url;
	const char *headers; /* whole lines, or NULL */
	const json_t *body;  /* or NULL */
};

struct exchange {
	struct transport transport;
	struct reply reply;
	struct buffer unparsed; /* what came after the reply */
};

/* Connects and sends the request. */
struct exchange *exchange_begin(const struct client *client, const struct request *request,
				struct error *err);

/* The same, and reads the reply's head. Any other status fails, with the reply's error. */
struct exchange *exchange_open(const struct client *client, const struct request *request,
			       int status, struct error *err);
void exchange_free(struct exchange **exchange);

/*
 * Sends more of the request. Stops early if the manager replies or hangs up, which
 * exchange_is_over() then shows: the reply says more than a broken pipe does.
 */
MUST_CHECK int exchange_send(struct exchange *exchange, const void *data, size_t length,
			     struct error *err);

static inline bool exchange_is_over(const struct exchange *exchange)
{
	return exchange->reply.status != 0;
}

/* Waits for more of the reply, and parses it. */
MUST_CHECK int exchange_receive(struct exchange *exchange, struct error *err);

/* Parses what has come, and does not wait. Returns whether anything had. */
MUST_CHECK int exchange_receive_ready(struct exchange *exchange, struct error *err);

/* Reads the rest of the reply and returns reply_document(). */
json_t *exchange_finish(struct exchange *exchange, struct error *err);
