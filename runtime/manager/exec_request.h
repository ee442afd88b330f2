/* A command that a caller asks for, and its only validator. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/json.h"

#define USER_MAX_LENGTH 256

/* `argv`, `input` and the details are its own, and the first two may not be UTF-8. */
struct exec_request {
	json_t *argv;
	json_t *env;        /* or NULL */
	const char *cwd;    /* or NULL */
	const char *user;   /* or NULL */
	json_t *input;      /* or NULL */
	bool open_input;    /* more input may follow */
	int64_t timeout_ms; /* 0 for none */
	bool background;
	bool base64;
	uint32_t terminal_size; /* rows << 16 | columns; 0 for no terminal */
	bool ends_session;
	bool expands_home; /* see COMMAND_HOME, which an earlier release's init refuses */
	bool paid;         /* its call has been counted already */

	/* If set, `argv` names one of init's own operations, and this event stands for it. */
	const char *builtin_event;
	json_t *builtin_details;
};

/* Release `request` whether or not this succeeds. */
MUST_CHECK int exec_request_parse(json_t *document, struct exec_request *request,
				  struct error *err);

/* The same, but with no `argv` it leaves that empty, for session_default_command(). */
MUST_CHECK int exec_request_parse_for_run(json_t *document, struct exec_request *request,
					  struct error *err);
void exec_request_release(struct exec_request *request);

/* Returns the file from which a monitor reads the command. */
MUST_CHECK int exec_request_write(const struct exec_request *request, struct error *err);

/* The arguments as valid text of bounded size, for the record. */
json_t *exec_request_summary(const struct exec_request *request);
