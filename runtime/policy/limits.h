/* How much of the host a session may use: its limits, its scratch and its time. */
#pragma once

#include "runtime/base/fields.h"
#include "runtime/base/units.h"

/* A limit that was asked for must be enforced; a default one may become a warning. */
struct limit {
	uint64_t value;
	bool asked;
};

struct limits {
	struct limit memory;    /* bytes */
	struct limit millicpus; /* 0: a fair share, with no ceiling */
	struct limit pids;
};

#define LIMITS_DEFAULT ((struct limits){ .memory = { .value = GIB }, .pids = { .value = 1024 } })

field_reader field_limits;   /* struct limits */
field_reader field_space;    /* uint64_t: the bytes of scratch or of a volume, never 0 */
field_reader field_lifetime; /* int64_t, in ms: a duration of more than 0 */

/* Gives a `*scratch` of 0 its default, and refuses one that leaves too little memory. */
MUST_CHECK int limits_fit_scratch(const struct limits *limits, uint64_t *scratch,
				  struct error *err);

/* {memory, cpus, pids}; cpus is null when there is no ceiling. */
json_t *limits_describe(const struct limits *limits);

/* The same, without the defaults. */
json_t *limits_describe_asked(const struct limits *limits);
