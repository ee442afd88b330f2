/* A tool call, as the tools see it. */
#pragma once

#include <event2/buffer.h>

#include "runtime/base/fields.h"
#include "runtime/base/units.h"
#include "runtime/manager/exec.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tool_call.h"

/* docs/mcp.md repeats these. */
#define TOOL_DEFAULT_OUTPUT (64 * KIB)
#define TOOL_MAX_OUTPUT MIB

/* Those of every tool, borrowed from the order. */
struct tool_arguments {
	const char *path, *page, *text, *url, *method, *command, *cwd;
	json_t *content, *old_text, *new_text, *argv, *input, *headers, *body;
	uint64_t offset, limit;
	int64_t timeout_ms;
	bool base64, replace_all;
};

#define ARGUMENT(member) offsetof(struct tool_arguments, member)

struct tool {
	const char *name;
	const struct field *fields;
	const char *required[4];
	bool runs_program; /* so the command's own deadline applies */

	/* Calls tool_call_finish(), now or later, unless it fails. */
	int (*start)(struct tool_call *call, struct error *err);

	/* Optional. Ends whatever is under way; also called if `start` was not. */
	void (*stop)(struct tool_call *call);
};

extern const struct tool tool_read, tool_write, tool_list, tool_edit, tool_exec, tool_fetch;

struct tool_call {
	const struct tool *tool;
	struct tool_order order;
	struct tool_arguments arguments;
	struct caller caller;
	char id[IDENTIFIER_SIZE];
	struct session_watch watch; /* its session is NULL once the call is over */
	int64_t started_ms, timeout_ms;
	struct wakeup deadline, delivering;

	void *work; /* the tool's own */
	bool finished;
	json_t *result;
	struct error failure;
};

/* Consumes `result`; if that is NULL, `err` says why. Only the first time counts. */
void tool_call_finish(struct tool_call *call, json_t *result, const struct error *err);

field_reader tool_field_limit; /* uint64_t: up to TOOL_MAX_OUTPUT */

/*
 * Returns {content, encoding, bytes, truncated}: text if it is UTF-8, and otherwise base64. A
 * character that the truncation split is left out.
 */
json_t *tool_describe_content(const char *data, size_t length, bool truncated, struct error *err);
