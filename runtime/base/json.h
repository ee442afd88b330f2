/* JSON in and out, over jansson, for input that is not trusted. */
#pragma once

#include <jansson.h>

#include "runtime/base/error.h"

#define AUTO_JSON CLEANUP(json_release)

static inline void json_release(json_t **value)
{
	json_decref(*value);
}

/* Parses one object. Skips a BOM; refuses duplicate keys. Strings may hold NUL: see fields.h. */
json_t *json_parse_object(const char *text, size_t length, struct error *err);

/* Returns `value`, which we have just built. If it is NULL, memory ran out, and `err` says so. */
json_t *json_built(json_t *value, struct error *err);

/* A string from any bytes: those that are not UTF-8 become U+FFFD. */
json_t *json_from_bytes(const char *bytes, size_t length);

/* RFC 3339, or null for 0. */
json_t *json_from_time(int64_t wall_ms);

/* Seconds, or null for 0. */
json_t *json_from_duration(int64_t ms);

/* {"error": {"code", "message", "remedy"}} */
json_t *json_from_error(const struct error *err);

/* The reverse of json_from_error(). Returns -1. */
int json_to_error(const json_t *document, struct error *err);

/* The string under `key`, or `fallback`. For documents that have been validated, or our own. */
const char *json_text(const json_t *object, const char *key, const char *fallback);

/* The integer under `key`, or 0. */
int64_t json_whole(const json_t *object, const char *key);

/* A new list of the keys of `object`, which may be NULL. */
json_t *json_sorted_keys(json_t *object);
