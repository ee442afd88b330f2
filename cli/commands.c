#include "cli/commands.h"

#include <string.h>

#include "cli/image_file.h"
#include "cli/suggestion.h"
#include "runtime/base/text.h"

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

int check_changes(const struct invocation *call, struct error *err)
{
	if (json_object_size(call->body) > 0)
		return 0;
	return error_set(err, ERROR_INVALID, "%s needs an option that says what to change",
			 call->command->name);
}

int check_platform(const struct invocation *call, struct error *err)
{
	if (!call->platform || (call->image && image_file_is_meant(call->image)))
		return 0;
	error_set(err, ERROR_INVALID, "--platform needs --image FILE: a stored image has only one");
	return error_remedy(err, "give it to \"image import\" or \"image pull\"");
}
