/* wrap. Reading its settings needs libraries, so the work is in cli/full/wrap.c. */
#include "cli/commands.h"
#include "cli/libraries.h"

int check_wrap(const struct invocation *call, struct error *err)
{
	if (call->shell_command && call->operand_count > 0)
		return error_set(err, ERROR_INVALID,
				 "give either -c STRING or a command, not both");
	if (!call->shell_command && call->operand_count == 0)
		return error_set(err, ERROR_INVALID, "wrap needs a command, or -c STRING");
	return 0;
}

int command_wrap(struct invocation *call, struct error *err)
{
	return call->libraries->wrap(call, err);
}
