/* pause, resume, extend and charge. */
#include <math.h>

#include "cli/commands.h"
#include "cli/records.h"

int command_pause(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "POST", "/v1/sessions/*/pause", NULL, err),
			     "id");
}

int command_resume(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "POST", "/v1/sessions/*/resume", NULL, err),
			     "id");
}

int command_extend(struct invocation *call, struct error *err)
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

int check_charge(const struct invocation *call, struct error *err)
{
	if (isfinite(cost_of(call)))
		return 0;
	return error_set(err, ERROR_INVALID, "\"%s\" is not a number such as 2 or 0.05",
			 call->operands[1]);
}

int command_charge(struct invocation *call, struct error *err)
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
