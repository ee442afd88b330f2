/* A request's settings on top of an environment's. */
#pragma once

#include "runtime/policy/environment.h"

/*
 * Returns a document for environment_parse(). `base` may be NULL; its name and description are not
 * the session's. Hosts, labels and variables are added; a mount or volume replaces one with its
 * target; any other value replaces the base's. Null is the same as absent.
 *
 * If `base` is locked, an allow list replaces the base's, since adding to that could only widen
 * it, and whatever would widen a setting is ERROR_FORBIDDEN.
 */
json_t *environment_merge(const struct environment *base, json_t *request, struct error *err);
