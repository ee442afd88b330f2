/* A request's JSON, bounded in bytes and in values before any of it is parsed. */
#pragma once

#include "runtime/api/call.h"
#include "runtime/base/units.h"

#define JSON_BODY_MAX_BYTES (8 * MIB)

MUST_CHECK int json_body_check_size(uint64_t length, struct error *err);

/* Takes the whole body from `input`, in the form that the route expects, and sets `call->body`. */
MUST_CHECK int json_body_read(struct call *call, struct evbuffer *input, struct error *err);

/* For a route that finds the messages in its body itself. Returns an object. */
json_t *json_body_parse(const char *text, size_t length, size_t most_values, struct error *err);
