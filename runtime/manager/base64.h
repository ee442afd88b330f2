/* Base64, for bytes that JSON cannot carry. */
#pragma once

#include "runtime/base/json.h"

json_t *base64_encode(const void *bytes, size_t length);

/* Returns a string that holds the bytes, whatever they are. Line breaks and spaces are skipped. */
json_t *base64_decode(const json_t *text, struct error *err);
