/* The table of options, which drives parsing, help and "did you mean". */
#pragma once

#include "cli/invocation.h"

/* An option belongs to one set, and a command takes whole sets. */
enum option_set {
	SET_GLOBAL = 1 << 0, /* every command takes these, before or after its name */
	SET_JSON = 1 << 1,
	SET_QUIET = 1 << 2,
	SET_SESSION = 1 << 3,
	SET_EXEC = 1 << 4,
	SET_ENV = 1 << 5,
	SET_FILTER = 1 << 6,
	SET_LS = 1 << 7,
	SET_DESTROY = 1 << 8,
	SET_EVENTS = 1 << 9,
	SET_IMPORT = 1 << 10,
	SET_AFTER = 1 << 11,
	SET_APPLY = 1 << 12,
	SET_EXTEND = 1 << 13,
	SET_ATTACH = 1 << 14,
	SET_TENANT = 1 << 15,
	SET_RESET = 1 << 16,
	SET_TOKEN = 1 << 17,
	SET_VOLUME = 1 << 18,
	SET_FILES = 1 << 19,
	SET_STAT = 1 << 20,
	SET_MKDIR = 1 << 21,
	SET_MV = 1 << 22,
	SET_RM = 1 << 23,
};

struct option_spec;

/* `value` is NULL for a flag. The caller adds the option's name to an error. */
typedef int option_reader(struct invocation *call, const struct option_spec *option,
			  const char *value, struct error *err);

struct option_spec {
	enum option_set set;
	char letter; /* or 0 */
	const char *name;
	const char *value; /* its name in help; NULL for a flag */
	option_reader *apply;
	size_t member;   /* the offset in struct invocation of what it sets */
	const char *key; /* where that is a document: "key" or "parent.key" */
	const char *help;
};

/* Ends with an empty row. */
extern const struct option_spec options[];

/* `command` is NULL while none has been named. */
bool option_applies(const struct option_spec *option, const struct command *command);

/* `word` is "--name" or "-n". The error suggests the nearest option. */
const struct option_spec *options_find(const struct command *command, const char *word,
				       struct error *err);

/* Fails for "-name", which would otherwise be read as -n -a -m -e. */
MUST_CHECK int options_refuse_single_dash(const char *word, struct error *err);
