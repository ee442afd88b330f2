#include "cli/help.h"

#include <string.h>

#include "cli/options.h"

static const char overview_examples[] =
	"id=$(sessionctl create --image debian.tar.gz --allow api.example.com)\n"
	"sessionctl exec $id -- curl https://api.example.com/       # works\n"
	"sessionctl exec $id -- curl https://collect.example.net/   # refused\n"
	"sessionctl events $id                                      # shows both\n"
	"sessionctl destroy $id";

static void print_examples(FILE *out, const char *examples)
{
	fputs("\nExamples:\n", out);
	for (const char *line = examples; *line;) {
		size_t length = strcspn(line, "\n");

		fprintf(out, "  %.*s\n", (int)length, line);
		line += length + (line[length] == '\n');
	}
}

static void print_options(FILE *out, const struct command *command)
{
	fputs("\nOptions:\n", out);
	for (const struct option_spec *option = options; option->name; option++) {
		const char letter[] = { '-', option->letter, ',', '\0' };
		char form[64];

		if (!option_applies(option, command))
			continue;
		snprintf(form, sizeof(form), "%s --%s %s", option->letter ? letter : "   ",
			 option->name, option->value ? option->value : "");
		fprintf(out, "  %-28s  %s\n", form, option->help);
	}
}

void help_print_overview(FILE *out, const char *family)
{
	fputs("Usage: sessionctl COMMAND [OPTIONS] ...\n\n"
	      "Run commands in isolated sessions that reach only the hosts you list.\n\n"
	      "Commands:\n",
	      out);
	for (const struct command *command = NULL; (command = commands_next(command));)
		if (!family || command_is_in_family(command, family))
			fprintf(out, "  %-18s %s\n", command->name, command->summary);
	print_options(out, NULL);
	print_examples(out, overview_examples);
	fputs("\nFor a command's own options: sessionctl COMMAND --help\n", out);
}

void help_print_command(FILE *out, const struct command *command)
{
	fprintf(out, "Usage: sessionctl %s [OPTIONS]%s%s\n\n%s.\n", command->name,
		command->operands.form ? " " : "",
		command->operands.form ? command->operands.form : "", command->summary);
	print_options(out, command);
	print_examples(out, command->examples);
	if (command->passes_status)
		fputs("\nExits with the command's status, or 128+N for signal N, 124 timed out,\n"
		      "125 sessionctl's own failure, 126 not executable, 127 not found.\n",
		      out);
}
