/*
 * The table of subcommands, which drives dispatch, help, completion, the man page and "did you
 * mean". Each file in cli/subcommands ends with its own rows.
 */
#pragma once

#include <stdint.h>

#include "cli/options.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_OUR_FAILURE = 125, /* for either, where the other statuses are a program's */
};

/* Returns the exit status, or -1 with `err` set. */
typedef int command_runner(struct invocation *call, struct error *err);

/* Refuses a wrong combination of options and operands. */
typedef int command_checker(const struct invocation *call, struct error *err);

struct command {
	const char *name; /* one word, or a family and a word */
	struct {
		const char *form; /* for help and completion */
		size_t least, most;
	} operands;
	uint64_t option_sets;
	bool runs_program;    /* its last required operand starts a program's own words */
	bool passes_status;   /* it exits with a program's status, so its own failures are 125 */
	bool needs_libraries; /* see libraries.h */
	command_checker *check;
	command_runner *run;
	const char *summary;
	const char *examples;
};

/* Each ends with an empty row. */
extern const struct command commands_create[], commands_exec[], commands_destroy[], commands_run[],
	commands_mcp[], commands_wrap[], commands_sessions[], commands_events[], commands_network[],
	commands_lifetime[], commands_background[], commands_port[], commands_probe[],
	commands_fixture[], commands_files[], commands_volumes[], commands_images[],
	commands_image_pull[], commands_image_build[], commands_image_export[],
	commands_environments[], commands_secrets[], commands_tenants[], commands_tokens[],
	commands_console[], commands_node[], commands_manager[], commands_help[];

/* Returns the first command for NULL, and NULL after the last. */
const struct command *commands_next(const struct command *previous);

bool command_is(const struct command *command, const char *name);

bool commands_is_family(const char *word);
bool command_is_in_family(const struct command *command, const char *family);

/* `family` may be NULL. The error suggests the nearest command. */
const struct command *commands_find(const char *family, const char *word, struct error *err);

/* For a command whose options are all optional, but which needs one. */
command_checker command_check_changes;
