/* How much a session may do in all its life. */
#pragma once

#include <stdint.h>

#include "runtime/base/fields.h"

/* 0: no limit. */
struct budget {
	uint64_t calls;
	int64_t call_time_ms; /* of each */
	int64_t cpu_ms;
	uint64_t egress;          /* bytes sent */
	uint64_t cost_millionths; /* of the platform's own unit */
};

field_reader field_budget; /* struct budget */
field_reader field_cost;   /* uint64_t, in millionths: a number above 0 */

/* What field_budget() reads back; null for no limit. */
json_t *budget_describe(const struct budget *budget);
json_t *budget_describe_cost(uint64_t millionths);
