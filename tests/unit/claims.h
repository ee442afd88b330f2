/* cmocka, with assertions that name the row of a table, and repeatable random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/base/error.h"

/* A literal and its length, NULs included. */
#define BYTES(literal) literal, sizeof(literal) - 1

#define assert_claim(claim, condition) ((condition) ? (void)0 : fail_claim(claim, #condition, ""))

static inline _Noreturn void fail_claim(const char *claim, const char *expected, const char *got)
{
	fail_msg("%s: expected %s%s%s", claim, expected, *got ? ", got " : "", got);
	abort();
}

static inline void assert_same(const char *claim, const char *got, const char *expected)
{
	if (strcmp(got, expected) != 0)
		fail_claim(claim, expected, got);
}

static inline void assert_holds(const char *claim, const char *got, const char *part)
{
	if (!strstr(got, part))
		fail_claim(claim, part, got);
}

/* `part` is somewhere in "MESSAGE; REMEDY". */
static inline void assert_error(const char *claim, const struct error *err, const char *part)
{
	char both[sizeof(err->message) + sizeof(err->remedy) + 2];

	snprintf(both, sizeof(both), "%s; %s", err->message, err->remedy);
	assert_holds(claim, both, part);
}

/* From 0 to `bound` - 1; the same sequence in every run. */
static inline uint32_t pick(uint64_t bound)
{
	static unsigned short seed[3] = { 1, 2, 3 };

	return ((uint64_t)(uint32_t)jrand48(seed) * bound) >> 32;
}

#define PICK(array) (array)[pick(COUNT_OF(array))]
