/*
 * The requests and replies of one connection, in the clear. It does no I/O.
 *
 * A head is held until it is whole and permitted; bodies and replies pass as they come. A request
 * is read only once the reply to the last has ended. So a refusal takes its proper place among the
 * replies, and what follows an upgrade is never taken for the wrong protocol.
 */
#pragma once

#include "netns/gateway/name_check_requests.h"
#include "netns/inspector/awaited_reply.h"
#include "netns/inspector/terms.h"

struct dialogue {
	const struct terms *terms;
	struct evbuffer *from_client, *to_server, *to_client;
	enum {
		DIALOGUE_HTTP,
		DIALOGUE_TUNNEL, /* every byte passes */
		DIALOGUE_OVER,   /* only `to_client` is still to be sent */
	} mode;
	const char *outage; /* if set, why there is no server: a request gets a 502 */

	struct name_verdict verdict;
	struct http_requests requests;
	struct evbuffer *held;
	struct awaited_reply reply;
	bool upgrades;
	uint64_t reported; /* a bit for each secret whose use has been, since `reported_ms` */
	int64_t reported_ms;
};

/* `dialogue` must not move. Close it even after a failure. */
MUST_CHECK int dialogue_open(struct dialogue *dialogue, const struct terms *terms);
void dialogue_close(struct dialogue *dialogue);

/* Moves what it can from `from_client` to `to_server`. */
void dialogue_advance(struct dialogue *dialogue);

void dialogue_hear_server(struct dialogue *dialogue, const char *data, size_t length);

#define DIALOGUE_NOT_HTTP "this host has request rules, so only HTTP/1 may be spoken with it"
