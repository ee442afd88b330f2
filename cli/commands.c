#include "cli/commands.h"

#include <stdint.h>
#include <string.h>

#include "cli/options.h"
#include "cli/suggestion.h"
#include "runtime/base/text.h"

const struct command commands[] = {
	{
		.name = "create",
		.option_sets = SET_SESSION | SET_ENV | SET_QUIET | SET_JSON,
		.check = check_create,
		.run = command_create,
		.summary = "Start a session and print its id",
		.examples = "sessionctl create --image debian.tar.gz --allow api.example.com\n"
			    "sessionctl create --image debian --name job-7 --mount ./input:/input",
	},
	{
		.name = "exec",
		.operands = "SESSION [--] COMMAND...",
		.min_operands = 2,
		.max_operands = SIZE_MAX,
		.option_sets = SET_EXEC | SET_ENV | SET_QUIET | SET_JSON,
		.runs_program = true,
		.check = check_exec,
		.run = command_exec,
		.summary = "Run a command in a session",
		.examples = "sessionctl exec job-7 -- curl https://api.example.com/\n"
			    "sessionctl exec -t job-7 bash\n"
			    "tar -c src | sessionctl exec --timeout 30s job-7 tar -x",
	},
	{
		.name = "destroy",
		.operands = "SESSION... | --all | --label K=V",
		.max_operands = SIZE_MAX,
		.option_sets = SET_DESTROY | SET_FILTER | SET_QUIET | SET_JSON,
		.check = check_destroy,
		.run = command_destroy,
		.summary = "End sessions and print their ids",
		.examples = "sessionctl destroy job-7\n"
			    "sessionctl destroy --label team=ap",
	},
	{
		.name = "run",
		.operands = "[--] COMMAND...",
		.min_operands = 1,
		.max_operands = SIZE_MAX,
		.option_sets = SET_SESSION | SET_EXEC | SET_ENV | SET_QUIET | SET_JSON,
		.runs_program = true,
		.check = check_run,
		.run = command_run,
		.summary = "Run a command in a session of its own: create, exec, destroy",
		.examples = "sessionctl run --image debian.tar.gz -- cat /etc/os-release\n"
			    "sessionctl run --image debian --mount .:/work:cow -w /work make test",
	},
	{
		.name = "ls",
		.option_sets = SET_LS | SET_FILTER | SET_JSON,
		.run = command_ls,
		.summary = "List sessions",
		.examples = "sessionctl ls -a --label team=ap\n"
			    "sessionctl ls --json | jq -r '.[].id'",
	},
	{
		.name = "inspect",
		.operands = "SESSION",
		.min_operands = 1,
		.max_operands = 1,
		.option_sets = SET_JSON,
		.run = command_inspect,
		.summary = "Show a session's state and the settings in force",
		.examples = "sessionctl inspect job-7",
	},
	{
		.name = "events",
		.operands = "SESSION",
		.min_operands = 1,
		.max_operands = 1,
		.option_sets = SET_EVENTS | SET_JSON,
		.run = command_events,
		.summary = "Show a session's commands, connections and refusals",
		.examples =
			"sessionctl events -f job-7\n"
			"sessionctl events --json job-7 | jq 'select(.type == \"net.refused\")'",
	},
	{
		.name = "image import",
		.operands = "FILE|-",
		.min_operands = 1,
		.max_operands = 1,
		.option_sets = SET_IMPORT | SET_QUIET | SET_JSON,
		.run = command_image_import,
		.summary = "Store a root filesystem archive and print its digest",
		.examples = "sessionctl image import debian.tar.gz\n"
			    "tar -C rootfs -c . | sessionctl image import - --name tools",
	},
	{
		.name = "image ls",
		.option_sets = SET_JSON,
		.run = command_image_ls,
		.summary = "List images",
		.examples = "sessionctl image ls",
	},
	{
		.name = "image inspect",
		.operands = "IMAGE",
		.min_operands = 1,
		.max_operands = 1,
		.option_sets = SET_JSON,
		.run = command_image_inspect,
		.summary = "Show an image",
		.examples = "sessionctl image inspect debian",
	},
	{
		.name = "image rm",
		.operands = "IMAGE...",
		.min_operands = 1,
		.max_operands = SIZE_MAX,
		.option_sets = SET_JSON,
		.run = command_image_rm,
		.summary = "Remove images that no session uses",
		.examples = "sessionctl image rm debian",
	},
	{
		.name = "doctor",
		.option_sets = SET_JSON,
		.run = command_doctor,
		.summary = "Say what this host lacks, and the remedy",
		.examples = "sessionctl doctor",
	},
	{
		.name = "shutdown",
		.option_sets = SET_JSON,
		.run = command_shutdown,
		.summary = "Destroy every session and stop the manager",
		.examples = "sessionctl --root /tmp/trial shutdown",
	},
	{
		.name = "help",
		.operands = "[COMMAND]",
		.max_operands = 2,
		.run = command_help,
		.summary = "Show a command's options and examples",
		.examples = "sessionctl help image import",
	},
	{ 0 },
};

/* What other tools call our commands. No spelling distance would find these. */
static const char *const synonyms[][2] = {
	{ "ps", "ls" },
	{ "list", "ls" },
	{ "rm", "destroy" },
	{ "kill", "destroy" },
	{ "stop", "destroy" },
	{ "delete", "destroy" },
	{ "start", "create" },
	{ "logs", "events" },
	{ "version", "--version" },
	{ "images", "image ls" },
	{ "import", "image import" },
	{ "rmi", "image rm" },
	{ "image list", "image ls" },
	{ "image load", "image import" },
	{ "image remove", "image rm" },
	{ "image delete", "image rm" },
};

bool command_is_in_family(const struct command *command, const char *family)
{
	return text_starts_with(command->name, family) && command->name[strlen(family)] == ' ';
}

bool commands_is_family(const char *word)
{
	for (const struct command *command = commands; command->name; command++)
		if (command_is_in_family(command, word))
			return true;
	return false;
}

static void suggest(const char *family, const char *name, struct error *err)
{
	size_t skip = family ? strnlen(name, strlen(family) + 1) : 0;
	struct suggestion suggestion = { .typed = name + skip };

	for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
		if (strcmp(synonyms[i][0], name) == 0) {
			error_remedy(err, "did you mean \"%s\"?", synonyms[i][1]);
			return;
		}
	}
	for (const struct command *command = commands; command->name; command++) {
		char word[32];

		if (family && !command_is_in_family(command, family))
			continue;
		text_copy(word, sizeof(word), command->name + skip);
		word[strcspn(word, " ")] = '\0';
		suggestion_consider(&suggestion, word, command->name);
	}
	if (suggestion.best)
		error_remedy(err, "did you mean \"%.*s\"?",
			     (int)(skip + strcspn(suggestion.best + skip, " ")), suggestion.best);
}

const struct command *commands_find(const char *family, const char *word, struct error *err)
{
	char name[128];

	snprintf(name, sizeof(name), "%s%s%s", family ? family : "", family ? " " : "", word);
	for (const struct command *command = commands; command->name; command++)
		if (strcmp(command->name, name) == 0)
			return command;
	error_set(err, ERROR_INVALID, "unknown command \"%s\"", name);
	suggest(family, name, err);
	return NULL;
}
