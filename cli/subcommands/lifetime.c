/* pause, resume, extend and charge. */
#include <math.h>

#include "cli/commands.h"
#include "cli/records.h"

static int command_pause(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "POST", "/v1/sessions/*/pause", NULL, err),
			     "id");
}

static int command_resume(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "POST", "/v1/sessions/*/resume", NULL, err),
			     "id");
}

static int command_extend(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "PATCH", "/v1/sessions/*", call->body, err),
			     "id");
}

/* Returns NAN for what is not an amount. */
static double cost_of(const struct invocation *call)
{
	char *end;
	double cost = strtod(call->operands[1], &end);

	return *end ? NAN : cost;
}

static int check_charge(const struct invocation *call, struct error *err)
{
	if (isfinite(cost_of(call)))
		return 0;
	return error_set(err, ERROR_INVALID, "\"%s\" is not a number such as 2 or 0.05",
			 call->operands[1]);
}

static int command_charge(struct invocation *call, struct error *err)
{
	json_object_set_new(call->body, "cost", json_real(cost_of(call)));

	AUTO_JSON json_t *session =
		records_call(call, "POST", "/v1/sessions/*/charge", call->body, err);
	if (!session)
		return -1;
	if (call->json)
		print_json(session);
	else
		print_json_line(json_object_get(json_object_get(session, "usage"), "cost"));
	return STATUS_OK;
}

const struct command commands_lifetime[] = {
	{
		.name = "charge",
		.operands = { "SESSION COST", 2, 2 },
		.option_sets = SET_JSON,
		.check = check_charge,
		.run = command_charge,
		.summary = "Add to a session's cost, and print the total",
		.examples = "sessionctl create --image debian --name job-7 --budget cost=0.5\n"
			    "sessionctl charge job-7 0.02",
	},
	{
		.name = "pause",
		.operands = { "SESSION", 1, 1 },
		.option_sets = SET_JSON,
		.run = command_pause,
		.summary = "Freeze all of a session's processes",
		.examples = "sessionctl pause job-7",
	},
	{
		.name = "resume",
		.operands = { "SESSION", 1, 1 },
		.option_sets = SET_JSON,
		.run = command_resume,
		.summary = "Let a paused session go on",
		.examples = "sessionctl resume job-7",
	},
	{
		.name = "extend",
		.operands = { "SESSION", 1, 1 },
		.option_sets = SET_EXTEND | SET_JSON,
		.check = command_check_changes,
		.run = command_extend,
		.summary = "Move a session's deadlines",
		.examples = "sessionctl extend job-7 --ttl 1h",
	},
	{ 0 },
};
