/* The API's times, for people. */
#pragma once

#include <stdint.h>

#include "runtime/base/units.h"

/* Milliseconds since the epoch, or 0 if `text` is not RFC 3339 in UTC. */
int64_t times_parse(const char *text);

/* In its two largest units: "59m58s", "1.25s". Returns `out`. */
char *times_format_span(char out[UNITS_TEXT_SIZE], int64_t ms);
