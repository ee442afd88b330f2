/* All that is offered follows from the tables of commands and options, and their words for help. */
#include "cli/completion.h"

#include <ctype.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/local_manager.h"
#include "cli/manager_choice.h"
#include "cli/options.h"
#include "runtime/base/text.h"

#define PATIENCE_S 5
#define WORD_SIZE 64

/* What the manager can list. A family or an option called `noun` means these by NAME or ID. */
static const struct kind {
	const char *placeholder, *noun, *route, *key;
} kinds[] = {
	{ "SESSION", "session", "/v1/sessions", "name" },
	{ "IMAGE", "image", "/v1/images", "names" },
	{ "TENANT", "tenant", "/v1/tenants", "name" },
	{ "", "environment", "/v1/environments", "name" },
	{ "", "volume", "/v1/volumes", "name" },
	{ "", "secret", "/v1/secrets", "name" },
	{ "", "token", "/v1/tokens", "id" },
	{ "", "approve", "/v1/approvals", "id" },
	{ "", "deny", "/v1/approvals", "id" },
};

/* The command line so far. */
struct line {
	struct invocation call;
	const struct option_spec *open; /* the option whose value comes next */
	bool options_over;
	const char *typed; /* the word to complete */
	int kept;          /* the length of its "--name=" */
	const char *paths; /* the last line to print */
};

static void offer(const struct line *line, const char *word, const char *meaning)
{
	if (text_starts_with(word, line->typed + line->kept))
		printf("%.*s%s%s%s\n", line->kept, line->typed, word, meaning ? "\t" : "",
		       meaning ?: "");
}

/* A name is somebody else's text, and a shell will put it in a command line. */
static void offer_name(const struct line *line, const char *name, const char *ending)
{
	char word[512];

	if (!name || !isalnum((unsigned char)*name))
		return;
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("._-:/@", *at))
			return;
	if (snprintf(word, sizeof(word), "%s%s", name, ending) < (int)sizeof(word))
		offer(line, word, NULL);
}

static json_t *list_records(struct invocation *call, const char *route)
{
	CLEANUP(manager_choice_release) struct manager_choice choice = { 0 };
	AUTO_JSON json_t *unavailable = json_array();
	struct client client = { .root = choice.root };
	struct error err;
	struct url url;

	if (manager_choice_is_remote()) {
		if (!call->libraries || manager_choice_make(&choice, call, &err) < 0)
			return NULL;
		client = call->client;
	} else if (local_manager_find_root(call->root, choice.root, &err) < 0) {
		return NULL;
	}
	client.unavailable = unavailable;
	return client_list(&client, url_init(&url, route, NULL), &err);
}

static void offer_records(struct line *line, const struct kind *kind, const char *ending)
{
	AUTO_JSON json_t *records = list_records(&line->call, kind->route);
	json_t *record, *name;
	size_t i, j;

	json_array_foreach(records, i, record) {
		const char *own_name = json_text(record, kind->key, NULL);

		offer_name(line, own_name, ending);
		json_array_foreach(json_object_get(record, kind->key), j, name)
			offer_name(line, json_string_value(name), ending);
		if (!own_name || (line->typed[line->kept] && strcmp(kind->key, "id") != 0))
			offer_name(line, json_text(record, "id", NULL), ending);
	}
}

/* `choice` is one alternative in help, such as "FILE", "SESSION:PATH" or "refuse". */
static void offer_choice(struct line *line, char *choice, const char *noun)
{
	const char *ending = strchr(choice, ':') ? ":" : "";

	if (islower((unsigned char)*choice) && !*ending)
		offer(line, choice, NULL);
	choice[strcspn(choice, ":.,]")] = '\0';
	if (!strcmp(choice, "FILE") || !strcmp(choice, "SRC") || !strcmp(choice, "DST"))
		line->paths = ":files";
	if (!strcmp(choice, "DIR") && !line->paths)
		line->paths = ":folders";

	bool is_name = !strcmp(choice, "NAME") || !strcmp(choice, "ID");
	for (size_t i = 0; *choice && i < COUNT_OF(kinds); i++)
		if (!strcmp(choice, kinds[i].placeholder) ||
		    (is_name && !strcmp(noun, kinds[i].noun)))
			offer_records(line, &kinds[i], ending);
}

/* Reads `form` up to its first space. */
static void offer_form(struct line *line, const char *form, const char *noun)
{
	char copy[WORD_SIZE], *rest = copy;

	form += *form == '[';
	snprintf(copy, sizeof(copy), "%.*s", (int)strcspn(form, " "), form);
	while (rest)
		offer_choice(line, strsep(&rest, "|"), noun);
}

static void offer_commands(const struct line *line, const char *family)
{
	char word[WORD_SIZE], last[WORD_SIZE] = "";

	for (const struct command *command = NULL; (command = commands_next(command));) {
		if (family && !command_is_in_family(command, family))
			continue;

		const char *name = command->name + (family ? strlen(family) + 1 : 0);
		snprintf(word, sizeof(word), "%.*s", (int)strcspn(name, " "), name);
		if (strcmp(word, last) != 0)
			offer(line, word, strchr(name, ' ') ? NULL : command->summary);
		text_copy(last, sizeof(last), word);
	}
}

static void offer_options(const struct line *line)
{
	char word[WORD_SIZE];

	for (const struct option_spec *option = options; option->name; option++) {
		snprintf(word, sizeof(word), "--%s", option->name);
		if (option_applies(option, line->call.command))
			offer(line, word, option->help);
	}
}

/* Where the help of `command` describes operand number `index`, or NULL. */
static const char *operand_form(const struct command *command, size_t index)
{
	const char *form = index < command->operands.most ? command->operands.form : NULL;

	while (form) {
		const char *end = strchrnul(form, ' ');
		bool repeats = end - form > 3 && memmem(form, end - form, "...", 3);

		if (!text_starts_with(form, "[--]") && (repeats || index-- == 0))
			break;
		form = *end ? end + 1 : NULL;
	}
	return form;
}

static void offer_operands(struct line *line)
{
	const struct command *command = line->call.command;
	size_t count = line->call.operand_count;
	const char *form = operand_form(command, count);

	if (command_is(command, "help")) {
		offer_commands(line, count ? line->call.operands[0] : NULL);
	} else if (command_is(command, "wrap")) {
		line->paths = count ? ":files" : ":programs";
	} else if (form) {
		if (command_is(command, "cp"))
			offer_form(line, "SESSION:PATH", "");
		offer_form(line, form, line->call.family ?: command->name);
	}
}

/* Returns the value in `word` itself, if there is one. */
static const char *read_option(struct line *line, const char *word)
{
	struct error err;
	char name[WORD_SIZE];
	bool is_long = word[1] == '-';

	for (const char *at = word + 1; *at;) {
		size_t length = is_long ? strcspn(at, "=") : 1;

		snprintf(name, sizeof(name), "-%.*s", (int)length, at);
		at += length;

		const struct option_spec *option = options_find(line->call.command, name, &err);
		if (option && option->value) {
			line->open = option;
			return *at ? at + is_long : NULL;
		}
		if (is_long)
			break;
	}
	return NULL;
}

static void read_value(struct line *line, const char *value)
{
	if (strcmp(line->open->name, "root") == 0)
		line->call.root = value;
	line->open = NULL;
}

static bool is_option(const struct line *line, const char *word)
{
	bool is_value = line->open && line->open->value[0] != '[';

	return word[0] == '-' && !line->options_over && !is_value;
}

/* As cli/invocation.c reads it, but with no effects, and past mistakes. False if all is lost. */
static bool read_word(struct line *line, char *word)
{
	struct invocation *call = &line->call;
	struct error err;

	if (is_option(line, word) && word[1]) {
		line->open = NULL;
		line->options_over = strcmp(word, "--") == 0;

		const char *value = read_option(line, word);
		if (value)
			read_value(line, value);
	} else if (line->open) {
		read_value(line, word);
	} else if (call->command) {
		call->operands[call->operand_count++] = word;
		line->options_over |= call->command->runs_program &&
				      call->operand_count >= call->command->operands.least;
	} else if (!call->family && commands_is_family(word)) {
		call->family = word;
	} else {
		call->command = commands_find(call->family, word, &err);
		return call->command;
	}
	return true;
}

static void offer_all(struct line *line)
{
	if (is_option(line, line->typed)) {
		line->open = NULL;

		const char *value = read_option(line, line->typed);
		if (!value) {
			offer_options(line);
			return;
		}
		line->kept = (int)(value - line->typed);
	}
	if (line->open)
		offer_form(line, line->open->value, line->open->name);
	else if (line->call.command)
		offer_operands(line);
	else
		offer_commands(line, line->call.family);
	if (line->paths)
		puts(line->paths);
}

void completion_print(char **words, const struct libraries *libraries)
{
	/* Operands are gathered at the front of `words`, behind the word being read. */
	struct line line = { .call = { .operands = words, .libraries = libraries } };

	for (; words[0] && words[1]; words++)
		if (!read_word(&line, *words))
			return;
	line.typed = *words ?: "";

	/* A manager that hangs must not hang the shell. */
	alarm(PATIENCE_S);
	offer_all(&line);
}
