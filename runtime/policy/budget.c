#include "runtime/policy/budget.h"

#include "runtime/policy/limits.h"

#define MILLION 1000000
#define MOST_COST 100000000
#define MOST_CALLS 1000000000
#define MOST_EGRESS (1024 * 1024 * GIB)

/* Some read 0 as "no limit" and some as "nothing", so it is neither. */
static int out_of_range(const char *range, struct error *err)
{
	error_set(err, ERROR_INVALID, "the amount is out of range");
	return error_remedy(err, "give one from %s, or leave it out for no limit", range);
}

static int read_calls(json_t *value, void *member, struct error *err)
{
	double calls = 0;

	if (field_number(value, &calls, err) < 0)
		return -1;
	if (calls < 1 || calls > MOST_CALLS || calls != (double)(uint64_t)calls)
		return out_of_range("1 to 1000000000, with no fraction", err);
	*(uint64_t *)member = (uint64_t)calls;
	return 0;
}

static int read_egress(json_t *value, void *member, struct error *err)
{
	const uint64_t *bytes = member;

	if (field_size(value, member, err) < 0)
		return -1;
	return *bytes < 1 || *bytes > MOST_EGRESS ? out_of_range("1 byte to 1024T", err) : 0;
}

int field_cost(json_t *value, void *member, struct error *err)
{
	double cost = 0;

	if (field_number(value, &cost, err) < 0)
		return -1;
	if (cost < 1.0 / MILLION || cost > MOST_COST)
		return out_of_range("0.000001 to 100000000", err);
	*(uint64_t *)member = ((uint64_t)(cost * 2 * MILLION) + 1) / 2;
	return 0;
}

int field_budget(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "calls", read_calls, offsetof(struct budget, calls) },
		{ "call_time", field_lifetime, offsetof(struct budget, call_time_ms) },
		{ "cpu", field_lifetime, offsetof(struct budget, cpu_ms) },
		{ "egress", read_egress, offsetof(struct budget, egress) },
		{ "cost", field_cost, offsetof(struct budget, cost_millionths) },
		{ 0 },
	};

	return fields_read(value, fields, member, err);
}

static json_t *quotient(uint64_t amount, uint64_t unit)
{
	return amount % unit ? json_real((double)amount / (double)unit)
			     : json_integer(amount / unit);
}

static json_t *describe(uint64_t amount, uint64_t unit)
{
	return amount ? quotient(amount, unit) : json_null();
}

json_t *budget_describe_cost(uint64_t millionths)
{
	return quotient(millionths, MILLION);
}

json_t *budget_describe(const struct budget *budget)
{
	return json_pack("{so so so so so}", "calls", describe(budget->calls, 1), "call_time",
			 describe(budget->call_time_ms, 1000), "cpu",
			 describe(budget->cpu_ms, 1000), "egress", describe(budget->egress, 1),
			 "cost", describe(budget->cost_millionths, MILLION));
}
