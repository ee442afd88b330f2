#include "cli/commands.h"

#include <string.h>

#include "cli/nearest.h"
#include "runtime/base/text.h"

/* In the order of the help. A family's commands stand together. */
static const struct command *const parts[] = {
	commands_create,       commands_exec,       commands_destroy,     commands_run,
	commands_mcp,          commands_wrap,       commands_sessions,    commands_events,
	commands_network,      commands_lifetime,   commands_background,  commands_port,
	commands_probe,        commands_fixture,    commands_files,       commands_volumes,
	commands_images,       commands_image_pull, commands_image_build, commands_image_export,
	commands_environments, commands_secrets,    commands_tenants,     commands_tokens,
	commands_console,      commands_node,       commands_manager,     commands_help,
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
	{ "copy", "cp" },
	{ "env", "environment" },
	{ "unpause", "resume" },
	{ "port-forward", "port" },
	{ "environment create", "environment apply" },
	{ "tenant create", "tenant add" },
	{ "token add", "token create" },
	{ "token rm", "token revoke" },
	{ "secret add", "secret set" },
	{ "secret create", "secret set" },
	{ "commit", "snapshot" },
	{ "pull", "image pull" },
	{ "build", "image build" },
	{ "image save", "image export" },
	{ "image list", "image ls" },
	{ "image load", "image import" },
	{ "image remove", "image rm" },
	{ "image delete", "image rm" },
};

static bool is_last_of(const struct command *part, const struct command *command)
{
	while (part[1].name)
		part++;
	return part == command;
}

const struct command *commands_next(const struct command *previous)
{
	if (!previous)
		return parts[0];
	if (previous[1].name)
		return previous + 1;
	for (size_t i = 1; i < COUNT_OF(parts); i++)
		if (is_last_of(parts[i - 1], previous))
			return parts[i];
	return NULL;
}

bool command_is(const struct command *command, const char *name)
{
	return strcmp(command->name, name) == 0;
}

bool command_is_in_family(const struct command *command, const char *family)
{
	return text_starts_with(command->name, family) && command->name[strlen(family)] == ' ';
}

bool commands_is_family(const char *word)
{
	for (const struct command *command = NULL; (command = commands_next(command));)
		if (command_is_in_family(command, word))
			return true;
	return false;
}

static void suggest(const char *family, const char *name, struct error *err)
{
	size_t skip = family ? strnlen(name, strlen(family) + 1) : 0;
	struct nearest nearest = { .typed = name + skip };

	for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
		if (strcmp(synonyms[i][0], name) == 0) {
			error_remedy(err, "did you mean \"%s\"?", synonyms[i][1]);
			return;
		}
	}
	for (const struct command *command = NULL; (command = commands_next(command));) {
		char word[32];

		if (family && !command_is_in_family(command, family))
			continue;
		text_copy(word, sizeof(word), command->name + skip);
		word[strcspn(word, " ")] = '\0';
		nearest_consider(&nearest, word, command->name);
	}
	if (nearest.best)
		error_remedy(err, "did you mean \"%.*s\"?",
			     (int)(skip + strcspn(nearest.best + skip, " ")), nearest.best);
}

const struct command *commands_find(const char *family, const char *word, struct error *err)
{
	char name[128];

	snprintf(name, sizeof(name), "%s%s%s", family ? family : "", family ? " " : "", word);
	for (const struct command *command = NULL; (command = commands_next(command));)
		if (command_is(command, name))
			return command;
	error_set(err, ERROR_INVALID, "unknown command \"%s\"", name);
	suggest(family, name, err);
	return NULL;
}

int command_check_changes(const struct invocation *call, struct error *err)
{
	if (json_object_size(call->body) > 0)
		return 0;
	return error_set(err, ERROR_INVALID, "%s needs an option that says what to change",
			 call->command->name);
}
