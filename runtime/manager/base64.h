/* Base64, for bytes that JSON cannot carry. */
#pragma once

#include "runtime/base/fields.h"

json_t *base64_encode(const void *bytes, size_t length);

/* Returns a string that holds the bytes, whatever they are. Line breaks and spaces are skipped. */
json_t *base64_decode(const json_t *text, struct error *err);

/* Sets `key` to the bytes as text, and if they are not UTF-8, KEY_base64 to them as they are. */
MUST_CHECK int base64_set_bytes(json_t *object, const char *key, const char *bytes, size_t length,
				struct error *err);

field_reader field_bytes;    /* json_t *: a string, which may hold NUL */
field_reader field_encoding; /* bool: "base64", not "utf8" */
