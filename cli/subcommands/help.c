/* help. */
#include "cli/help.h"
#include "cli/print.h"

static int command_help(struct invocation *call, struct error *err)
{
	const char *family = NULL;
	char **words = call->operands;

	if (*words && commands_is_family(*words))
		family = *words++;
	if (!*words) {
		help_print_overview(stdout, family);
		return STATUS_OK;
	}

	const struct command *command = commands_find(family, *words, err);
	if (!command) {
		print_failure(err);
		return STATUS_USAGE;
	}
	help_print_command(stdout, command);
	return STATUS_OK;
}

const struct command commands_help[] = {
	{
		.name = "help",
		.operands = { "[COMMAND]", 0, 2 },
		.run = command_help,
		.summary = "Show a command's options and examples",
		.examples = "sessionctl help image import",
	},
	{ 0 },
};
