/* Amounts of the host: what a tenant may have, what a node can hold, and what is in use. */
#pragma once

#include <stdint.h>

#include "runtime/base/fields.h"

#define UNLIMITED UINT64_MAX

enum resource {
	RESOURCE_SESSIONS,
	RESOURCE_MEMORY, /* the sum of the sessions' limits, as are the next two */
	RESOURCE_CPUS,   /* in thousandths */
	RESOURCE_PIDS,
	RESOURCES_OF_SESSIONS,

	RESOURCE_IMAGE_BYTES = RESOURCES_OF_SESSIONS,
	RESOURCE_VOLUME_BYTES,
	RESOURCE_CONNECTIONS,  /* requests that are open at once */
	RESOURCE_REQUEST_RATE, /* a second */
	RESOURCE_COUNT,
};

struct amounts {
	uint64_t of[RESOURCE_COUNT];
};

struct amounts amounts_unlimited(void);

/* struct amounts. Absent keys keep their value. A capacity has only the sessions' resources. */
field_reader field_quotas, field_capacity;

/* Of the resources below `count`. */
json_t *amounts_describe(const struct amounts *amounts, enum resource count);

const char *resource_name(enum resource resource);

/* Returns the first resource in which `used` is over `most`, or -1, and words both amounts. */
int amounts_find_excess(const struct amounts *used, const struct amounts *most, char text[128]);
