/* wrap. Reading its settings needs libraries, so the work is in cli/full/wrap.c. */
#include "cli/commands.h"
#include "cli/libraries.h"

static int check_wrap(const struct invocation *call, struct error *err)
{
	if (call->shell_command && call->operand_count > 0)
		return error_set(err, ERROR_INVALID,
				 "give either -c STRING or a command, not both");
	if (!call->shell_command && call->operand_count == 0)
		return error_set(err, ERROR_INVALID, "wrap needs a command, or -c STRING");
	return 0;
}

static int command_wrap(struct invocation *call, struct error *err)
{
	return call->libraries->wrap(call, err);
}

const struct command commands_wrap[] = {
	{
		.name = "wrap",
		.operands = { "[--] COMMAND... | -c STRING", 0, SIZE_MAX },
		.option_sets = SET_WRAP | SET_ENV | SET_QUIET,
		.runs_program = true,
		.passes_status = true,
		.needs_libraries = true,
		.check = check_wrap,
		.run = command_wrap,
		.summary = "Run one of this machine's own programs in a sandbox, as srt does",
		.examples = "sessionctl wrap --settings srt.json -- npm test\n"
			    "sessionctl wrap --debug --allow example.org -c 'curl -I example.org'",
	},
	{ 0 },
};
