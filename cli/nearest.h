/* "Did you mean": the candidate nearest to what was typed, if any is near enough. */
#pragma once

#include <stddef.h>

struct nearest {
	const char *typed;
	const char *best; /* NULL until a candidate is near */
	size_t distance;
};

/* Compares `spelling` with what was typed, and keeps `answer` if it is the nearest so far. */
void nearest_consider(struct nearest *nearest, const char *spelling, const char *answer);
