/* The table of options, which drives parsing, help and "did you mean". */
#pragma once

#include "cli/invocation.h"

/* An option belongs to one set, and a command takes whole sets. */
enum option_set {
	SET_GLOBAL = 1ULL << 0, /* every command takes these, before or after its name */
	SET_JSON = 1ULL << 1,
	SET_QUIET = 1ULL << 2,
	SET_SESSION = 1ULL << 3,
	SET_EXEC = 1ULL << 4,
	SET_ENV = 1ULL << 5,
	SET_FILTER = 1ULL << 6,
	SET_LS = 1ULL << 7,
	SET_DESTROY = 1ULL << 8,
	SET_EVENTS = 1ULL << 9,
	SET_IMPORT = 1ULL << 10,
	SET_AFTER = 1ULL << 11,
	SET_APPLY = 1ULL << 12,
	SET_EXTEND = 1ULL << 13,
	SET_ATTACH = 1ULL << 14,
	SET_TENANT = 1ULL << 15,
	SET_RESET = 1ULL << 16,
	SET_TOKEN = 1ULL << 17,
	SET_VOLUME = 1ULL << 18,
	SET_FILES = 1ULL << 19,
	SET_STAT = 1ULL << 20,
	SET_MKDIR = 1ULL << 21,
	SET_MV = 1ULL << 22,
	SET_RM = 1ULL << 23,
	SET_APPROVE = 1ULL << 24,
	SET_SECRET = 1ULL << 25,
	SET_PLATFORM = 1ULL << 26,
	SET_PULL = 1ULL << 27,
	SET_BUILD = 1ULL << 28,
	SET_EXPORT = 1ULL << 29,
	SET_PRUNE = 1ULL << 30,
	SET_CP = 1ULL << 31,
	SET_DRAIN = 1ULL << 32,
	SET_AWAIT = 1ULL << 33,
	SET_FIXTURE = 1ULL << 34,
	SET_MCP = 1ULL << 35,
	SET_WRAP = 1ULL << 36,
};

struct option_spec;

/* `value` is NULL for a flag. The caller adds the option's name to an error. */
typedef int option_reader(struct invocation *call, const struct option_spec *option,
			  const char *value, struct error *err);

struct option_spec {
	enum option_set set;
	char letter; /* or 0 */
	const char *name;
	const char
		*value; /* its name in help; NULL for a flag; in brackets if it may be left out */
	option_reader *apply;
	size_t member;   /* the offset in struct invocation of what it sets */
	const char *key; /* where that is a document: "key", "parent.key" and so on */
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
