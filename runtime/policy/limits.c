#include "runtime/policy/limits.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define LEAST_MEMORY (8 * MIB)
#define LEAST_SPACE MIB
#define MOST_BYTES (64 * 1024 * GIB)
#define LEAST_HEADROOM (4 * MIB)
#define LONGEST_LIFETIME_DAYS 3650

/* The kernel's shortest quota is 1 ms in a period of 100. */
#define LEAST_CPUS 0.01
#define MOST_CPUS 4096

/* Pid 1, a command, its monitor and one child; and the kernel's own most. */
#define LEAST_PIDS 4
#define MOST_PIDS 4194304

static int read_bytes(json_t *value, uint64_t least, uint64_t *bytes, struct error *err)
{
	char given[UNITS_TEXT_SIZE], low[UNITS_TEXT_SIZE], high[UNITS_TEXT_SIZE];

	if (field_size(value, bytes, err) < 0)
		return -1;
	if (*bytes >= least && *bytes <= MOST_BYTES)
		return 0;
	error_set(err, ERROR_INVALID, "%s is too %s", units_format_size(given, *bytes),
		  *bytes < least ? "small" : "large");
	return error_remedy(err, "give a size from %s to %s; a number with no unit is bytes",
			    units_format_size(low, least), units_format_size(high, MOST_BYTES));
}

static int read_memory(json_t *value, void *member, struct error *err)
{
	struct limit *limit = member;

	limit->asked = true;
	return read_bytes(value, LEAST_MEMORY, &limit->value, err);
}

static int read_cpus(json_t *value, void *member, struct error *err)
{
	double cpus = 0;

	if (field_number(value, &cpus, err) < 0)
		return -1;
	if (cpus < LEAST_CPUS || cpus > MOST_CPUS) {
		error_set(err, ERROR_INVALID, "%.10g is out of range", cpus);
		return error_remedy(err,
				    "give a number from %g to %d, or leave it out for no ceiling",
				    LEAST_CPUS, MOST_CPUS);
	}
	*(struct limit *)member = (struct limit){ ((uint64_t)(cpus * 2000) + 1) / 2, true };
	return 0;
}

static int read_pids(json_t *value, void *member, struct error *err)
{
	double pids = 0;

	if (field_number(value, &pids, err) < 0)
		return -1;
	if (pids < LEAST_PIDS || pids > MOST_PIDS || pids != (double)(uint64_t)pids) {
		error_set(err, ERROR_INVALID, "%.10g is not a whole number from %d to %d", pids,
			  LEAST_PIDS, MOST_PIDS);
		return error_remedy(err,
				    "count threads too, and one process for the session and one "
				    "for each running command");
	}
	*(struct limit *)member = (struct limit){ (uint64_t)pids, true };
	return 0;
}

int field_limits(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "memory", read_memory, offsetof(struct limits, memory) },
		{ "cpus", read_cpus, offsetof(struct limits, millicpus) },
		{ "pids", read_pids, offsetof(struct limits, pids) },
		{ 0 },
	};

	return fields_read(value, fields, member, err);
}

int field_space(json_t *value, void *member, struct error *err)
{
	return read_bytes(value, LEAST_SPACE, member, err);
}

/* Some read 0 as "never" and some as "at once", so it is neither. */
int field_lifetime(json_t *value, void *member, struct error *err)
{
	int64_t *ms = member;

	if (field_duration(value, ms, err) < 0)
		return -1;

	/* To the nearest, so that the error of a binary fraction cannot add a millisecond. */
	if (json_is_real(value))
		*ms = ((int64_t)(json_real_value(value) * 2000) + 1) / 2;
	if (*ms > 0 && *ms <= LONGEST_LIFETIME_DAYS * INT64_C(86400000))
		return 0;
	error_set(err, ERROR_INVALID, "the duration is too %s", *ms > 0 ? "long" : "short");
	return error_remedy(err, "give one from 1ms to %dd, or leave it out",
			    LONGEST_LIFETIME_DAYS);
}

/* Scratch is memory. With a tenth left over, a full scratch is ENOSPC and `rm` can still run. */
int limits_fit_scratch(const struct limits *limits, uint64_t *scratch, struct error *err)
{
	char asked[UNITS_TEXT_SIZE], limit[UNITS_TEXT_SIZE];
	uint64_t memory = limits->memory.value;
	uint64_t most = memory - MAX(memory / 10, LEAST_HEADROOM);

	if (*scratch == 0)
		*scratch = memory / 2;
	if (*scratch <= most)
		return 0;

	uint64_t needed = *scratch + MAX(*scratch / 9 + 1, LEAST_HEADROOM);

	error_set(err, ERROR_INVALID,
		  "scratch: %s counts against memory, and leaves too little of the %slimit of %s",
		  units_format_size(asked, *scratch), limits->memory.asked ? "" : "default ",
		  units_format_size(limit, memory));
	return error_remedy(err,
			    "raise --memory (limits.memory) to %" PRIu64
			    "M or more, or lower --scratch to %" PRIu64 "M or less",
			    (needed + MIB - 1) / MIB, most / MIB);
}

json_t *limits_describe(const struct limits *limits)
{
	uint64_t millicpus = limits->millicpus.value;
	json_t *cpus = json_null();

	if (millicpus % 1000)
		cpus = json_real((double)millicpus / 1000);
	else if (millicpus)
		cpus = json_integer(millicpus / 1000);
	return json_pack("{sI so sI}", "memory", (json_int_t)limits->memory.value, "cpus", cpus,
			 "pids", (json_int_t)limits->pids.value);
}

json_t *limits_describe_asked(const struct limits *limits)
{
	json_t *asked = limits_describe(limits);

	if (!limits->memory.asked)
		json_object_del(asked, "memory");
	if (!limits->millicpus.asked)
		json_object_del(asked, "cpus");
	if (!limits->pids.asked)
		json_object_del(asked, "pids");
	return asked;
}
