/*
 * Reading the command line. Options and operands mix freely until "--", or until the first word of
 * a command that is to run in a session: from there on, every word is that command's own.
 */
#include "cli/invocation.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/option_readers.h"
#include "runtime/base/text.h"

/* `attached` is the value that was part of the option's own word, if any. */
static int apply_option(struct invocation *call, const struct option_spec *option,
			const char *attached, char ***rest, struct error *err)
{
	const char *value = attached;

	if (!option->value && attached)
		return error_set(err, ERROR_INVALID, "--%s takes no value", option->name);
	if (option->value && option->value[0] == '[' && !attached) {
		if (**rest && ***rest != '-')
			value = *(*rest)++;
	} else if (option->value && !attached) {
		if (!**rest || text_starts_with(**rest, "--"))
			return error_set(err, ERROR_INVALID, "--%s needs a value: %s", option->name,
					 option->value);
		value = *(*rest)++;
	}
	if (option->apply(call, option, value, err) < 0)
		return error_prefix(err, "--%s", option->name);
	return 0;
}

static int read_long_option(struct invocation *call, const char *word, char ***rest,
			    struct error *err)
{
	const char *equals = strchr(word, '=');
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
	const struct option_spec *option = options_find(call->command, name, err);
	if (!option)
		return -1;
	return apply_option(call, option, equals ? equals + 1 : NULL, rest, err);
}

static int read_short_options(struct invocation *call, const char *word, char ***rest,
			      struct error *err)
{
	if (options_refuse_single_dash(word, err) < 0)
		return -1;
	for (const char *at = word + 1; *at; at++) {
		const char name[] = { '-', *at, '\0' };
		const struct option_spec *option = options_find(call->command, name, err);

		if (!option)
			return -1;
		if (option->value)
			return apply_option(call, option, at[1] ? at + 1 : NULL, rest, err);
		if (apply_option(call, option, NULL, rest, err) < 0)
			return -1;
	}
	return 0;
}

static int read_command_word(struct invocation *call, const char *word, struct error *err)
{
	if (!call->family && commands_is_family(word)) {
		call->family = word;
		return 0;
	}
	call->command = commands_find(call->family, word, err);
	return call->command ? 0 : -1;
}

/* How many operands end with the program's name, which only a first operand may leave out. */
static size_t count_to_program(const struct command *command)
{
	return command->operands.least ? command->operands.least : 1;
}

/* Whether the next operand is the first word of the command that is to run in a session. */
static bool is_at_program(const struct invocation *call)
{
	return call->command && call->command->runs_program &&
	       call->operand_count + 1 == count_to_program(call->command);
}

static int read_words(struct invocation *call, char **rest, struct error *err)
{
	bool options_over = false;

	while (*rest) {
		char *word = *rest++;
		int outcome = 0;

		if (strcmp(word, "--") == 0 && (!options_over || is_at_program(call))) {
			options_over = true;
		} else if (!options_over && text_starts_with(word, "--")) {
			outcome = read_long_option(call, word, &rest, err);
		} else if (!options_over && word[0] == '-' && word[1]) {
			outcome = read_short_options(call, word, &rest, err);
		} else if (!call->command) {
			outcome = read_command_word(call, word, err);
		} else {
			options_over |= is_at_program(call);
			call->operands[call->operand_count++] = word;
		}
		if (outcome < 0)
			return -1;
	}
	return 0;
}

static int check_operands(const struct invocation *call, struct error *err)
{
	const struct command *command = call->command;
	size_t names = command->runs_program ? count_to_program(command) : call->operand_count;

	if (call->operand_count < command->operands.least)
		return error_set(err, ERROR_INVALID, "%s needs %s", command->name,
				 command->operands.form);
	if (call->operand_count > command->operands.most)
		return error_set(err, ERROR_INVALID, "%s does not expect \"%s\"", command->name,
				 call->operands[command->operands.most]);
	for (size_t i = 0; i < names && i < call->operand_count; i++) {
		if (call->operands[i][0] != '\0')
			continue;
		error_set(err, ERROR_INVALID, "%s was given an empty argument", command->name);
		return error_remedy(err, "is a shell variable unset?");
	}
	return command->check ? command->check(call, err) : 0;
}

int invocation_parse(struct invocation *call, int argc, char **argv, struct error *err)
{
	*call = (struct invocation){
		.operands = calloc(argc + 1, sizeof(char *)),
		.session = json_object(),
		.exec = json_object(),
		.body = json_object(),
		.env = json_object(),
		.env_files = json_array(),
		.filters = json_array(),
		.warnings = json_array(),
	};
	if (!call->operands)
		return error_sys(err, "cannot read the arguments");
	if (argc > 0 && strcmp(basename(argv[0]), "srt") == 0)
		call->command = commands_find(NULL, "wrap", err);
	if (argc > 0 && read_words(call, argv + 1, err) < 0)
		return -1;
	if (call->help || call->version || !call->command)
		return 0;
	return check_operands(call, err);
}

void invocation_release(struct invocation *call)
{
	free(call->operands);
	json_decref(call->session);
	json_decref(call->exec);
	json_decref(call->body);
	json_decref(call->env);
	json_decref(call->env_files);
	json_decref(call->filters);
	json_decref(call->warnings);
}

int invocation_read_env_files(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *variables = json_object();
	json_t *path;
	size_t i;

	json_array_foreach(call->env_files, i, path)
		if (option_read_env_file(call, json_string_value(path), variables, err) < 0)
			return error_prefix(err, "--env-file");
	if (json_object_update_missing(call->env, variables) < 0)
		return error_sys(err, "cannot hold the variables");
	return 0;
}

int invocation_name_body(struct invocation *call, const char *key, struct error *err)
{
	if (json_object_set_new(call->body, key, json_string(call->operands[0])) < 0)
		return error_set(err, ERROR_INVALID, "\"%s\" is not UTF-8", call->operands[0]);
	return 0;
}
