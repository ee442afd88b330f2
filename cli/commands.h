/* The table of subcommands, which drives dispatch, help and "did you mean". */
#pragma once

#include <stdint.h>

#include "cli/invocation.h"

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
	const char *name;     /* one word, or a family and a word */
	const char *operands; /* for help */
	size_t min_operands;
	size_t max_operands;
	uint64_t option_sets;
	bool runs_program;    /* its last required operand starts a program's own words */
	bool passes_status;   /* it exits with a program's status, so its own failures are 125 */
	bool needs_libraries; /* see libraries.h */
	command_checker *check;
	command_runner *run;
	const char *summary;
	const char *examples;
};

/* Ends with an empty row. */
extern const struct command commands[];

bool commands_is_family(const char *word);
bool command_is_in_family(const struct command *command, const char *family);

/* `family` may be NULL. The error suggests the nearest command. */
const struct command *commands_find(const char *family, const char *word, struct error *err);

command_checker check_changes, check_create, check_destroy, check_exec, check_run, check_port;
command_checker check_cp, check_files, check_files_mv, check_files_rm, check_token_revoke;
command_checker check_await, check_mock;
command_checker check_events, check_charge, check_secret_set, check_drain;
command_checker check_platform, check_image_pull, check_image_build;

command_runner command_create, command_destroy, command_ls, command_inspect;
command_runner command_exec, command_run;
command_checker check_wrap;
command_runner command_wrap;
command_runner command_events, command_tenant_events;
command_runner command_pause, command_resume, command_extend, command_charge;
command_runner command_allow, command_revoke, command_approvals, command_approve, command_deny;
command_runner command_secret_set, command_secret_ls, command_secret_rm;
command_runner command_execs, command_attach, command_wait, command_signal;
command_runner command_port;
command_runner command_fixture_start, command_fixture_stop;
command_runner command_await, command_mock, command_refusals;
command_runner command_cp, command_files_ls, command_files_stat, command_files_mkdir;
command_runner command_files_mv, command_files_rm;
command_runner command_volume_create, command_volume_ls, command_volume_rm;
command_runner command_environment_apply, command_environment_ls, command_environment_show;
command_runner command_environment_rm;
command_runner command_tenant_add, command_tenant_ls, command_tenant_show, command_tenant_set;
command_runner command_tenant_rm, command_token_create, command_token_ls, command_token_revoke;
command_runner command_image_import, command_image_ls, command_image_inspect, command_image_rm;
command_runner command_image_pull, command_image_build, command_image_export, command_image_prune;
command_runner command_snapshot;
command_runner command_doctor, command_shutdown;
command_runner command_console;
command_runner command_node, command_drain;
command_runner command_help;
