/* One request, as a route's handler sees it. It lasts until its exchange has ended. */
#pragma once

#include "runtime/api/http.h"
#include "runtime/api/service.h"
#include "runtime/api/target.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/idempotency.h"
#include "runtime/manager/page.h"
#include "runtime/manager/tenant.h"

struct call {
	struct service *service;
	struct manager *manager;
	struct http_connection *http;
	struct caller caller;
	struct tenant_ticket ticket;
	struct wakeup token_expiry;
	const struct route *route;
	struct target target;
	const char *operands[TARGET_MAX_OPERANDS];
	struct page page;                  /* from ?page= and ?limit= */
	json_t *body;                      /* an object, unless the route reads the body itself */
	void *state;                       /* from call_defer() */
	struct gateway_wait *gateway_wait; /* or NULL */
};

/* The query parameter, or NULL. */
const char *call_query(const struct call *call, const char *key);

/* These leave `*out` alone if the parameter is absent. */
MUST_CHECK int call_query_flag(const struct call *call, const char *key, bool *out,
			       struct error *err);
MUST_CHECK int call_query_number(const struct call *call, const char *key, int64_t *out,
				 struct error *err);

/* The seq that a list of events starts after: the later of ?after= and ?page=. */
MUST_CHECK int call_event_start(const struct call *call, int64_t *after, struct error *err);

/*
 * For a handler that replies later. Returns `size` zeroed bytes: the hooks' context, freed with
 * the call. on_close runs even if the handler then fails.
 */
void *call_defer(struct call *call, const struct http_hooks *hooks, size_t size, struct error *err);

/* Replies with `body`, which it consumes, or if that is NULL with `err`. */
void call_reply(struct call *call, int status, json_t *body, const struct error *err);

/* Ends a call that makes an image: with a 201 or `err`, or with the last line if lines have begun.
 */
void call_reply_image(struct call *call, json_t *image, const struct error *err);

/*
 * For a call that creates a session. Returns 1 with `id` if its Idempotency-Key has made one
 * already. Otherwise, if it has a key, that goes in `room`, and `request` points there.
 */
MUST_CHECK int call_find_repeat(const struct call *call, struct idempotency *room,
				struct session_request *request, char id[IDENTIFIER_SIZE],
				struct error *err);

/* A whole number, 0 or more. */
MUST_CHECK int call_parse_number(const char *text, int64_t *out, struct error *err);
