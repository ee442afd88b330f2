/* Sizes, durations and ports as people write them. In the first two, case and spaces are free. */
#pragma once

#include <stdint.h>

#include "runtime/base/error.h"

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)
#define UNITS_TEXT_SIZE 32

/* "4096", "64M", "64 MiB", "1.5GB". Every suffix is a power of 1,024. */
MUST_CHECK int units_parse_size(const char *text, uint64_t *bytes, struct error *err);

/* "30" (seconds), "250ms", "1.5s", "5m", "1h30m", "7d". */
MUST_CHECK int units_parse_duration(const char *text, int64_t *ms, struct error *err);

/* Digits alone. Returns 0 to 65535, or -1. */
int units_parse_port(const char *text, size_t length);

/* "64M", "1.5G". Returns `out`. */
char *units_format_size(char out[UNITS_TEXT_SIZE], uint64_t bytes);

/* In the largest unit that gives a whole number: "90s", "2h". Returns `out`. */
char *units_format_duration(char out[UNITS_TEXT_SIZE], int64_t ms);
