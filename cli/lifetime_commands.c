/* pause, resume and extend. */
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
