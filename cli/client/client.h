/*
 * The client of a manager's HTTP API (docs/api.md). It prints nothing, installs no signal handler,
 * and uses a connection per request. The manager's errors arrive as `struct error`.
 */
#pragma once

#include "cli/client/remote.h"
#include "cli/client/url.h"
#include "runtime/base/json.h"

struct client {
	/* One of these. */
	const char *root; /* a local manager's state directory */
	const struct remote *remote;

	/* Optional, and printable ASCII. Sent with each POST of JSON. */
	const char *idempotency_key;

	/* Optional. Collects the nodes that a list leaves out, which is otherwise a failure. */
	json_t *unavailable;

	/* Optional. Called when no local manager answers; the request is then tried once more. */
	int (*start_manager)(const char *root, struct error *err);
};

/* Receives a borrowed record. Returning -1, with `err` set, ends the listing. */
typedef int client_visitor(json_t *record, void *context, struct error *err);

/* Sends `body`, which may be NULL, and returns the reply's object. */
json_t *client_call(const struct client *client, const char *method, const struct url *url,
		    const json_t *body, struct error *err);

/* Visits every record of a list, page after page. */
MUST_CHECK int client_visit(const struct client *client, const struct url *url,
			    client_visitor *visit, void *context, struct error *err);

/* Every record of a list, as one array. */
json_t *client_list(const struct client *client, const struct url *url, struct error *err);

/* Whether the manager did nothing because it lacks the route or a parameter, as older ones do. */
bool client_was_not_understood(const struct error *err);
