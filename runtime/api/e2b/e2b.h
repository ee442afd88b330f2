/*
 * E2B's API, as a dialect of ours: other paths, bodies and errors for the same manager functions.
 * The router admits and authorizes its calls as it does any other. docs/e2b.md describes it.
 */
#pragma once

#include "runtime/api/routes.h"

/* Whether the target lies in E2B's part of the paths, offered or not. */
bool e2b_claims(const struct target *target);

/* For a call that it claims: finds the route, and has errors take the form that the SDK reads. */
MUST_CHECK int e2b_find_route(struct call *call, struct error *err);

/* The rest is for this folder. A route's first operand is always the sandbox. */
extern const struct route e2b_routes_sandboxes[], e2b_routes_processes[], e2b_routes_input[],
	e2b_routes_names[], e2b_routes_contents[];

/* For commands and files. One that is unknown, paused or over gives ERROR_SESSION_ENDED. */
struct session *e2b_running_session(const struct call *call, struct error *err);

/* Returns -1. */
int e2b_not_offered(const char *what, struct error *err);

/* A field of a feature that we lack. It may only be false or empty. */
field_reader e2b_field_off;
