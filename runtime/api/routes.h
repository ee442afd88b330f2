/* Each routes_*.c ends with a table of its routes. docs/openapi.yaml describes them all. */
#pragma once

#include "runtime/api/call.h"

/* Returns the body of a 200. */
typedef json_t *route_answer(struct call *call, struct error *err);

/* Replies by itself, now or later, unless it fails. */
typedef int route_server(struct call *call, struct error *err);

enum route_body {
	BODY_NONE,
	BODY_JSON,
	BODY_ENVELOPE, /* JSON, as one message of a Connect stream */
	BODY_RAW,      /* the handler reads it */
};

/* A table ends with an empty row. A row has `answer` or `serve`. */
struct route {
	const char *method;
	const char *path; /* for target_matches() */
	enum authority needs;
	enum route_body body;
	const char *query; /* for target_check_query(), or NULL */
	route_answer *answer;
	route_server *serve;
};

#define PAGED "page limit"

extern const struct route routes_sessions[], routes_tools[], routes_hold[], routes_events[],
	routes_exec[], routes_network[], routes_files[], routes_ports[], routes_volumes[],
	routes_images[], routes_pull[], routes_build[], routes_snapshot[], routes_environments[],
	routes_secrets[], routes_tenants[], routes_console[], routes_node[], routes_manager[];

/* Returns the first route for NULL, and NULL after the last. */
const struct route *routes_next(const struct route *previous, size_t *table);
