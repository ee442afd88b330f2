/*
 * One call of an agent's tool in a session. Whatever it takes to perform, it is one call of the
 * budget, with one deadline, and is in the log even if it is refused.
 */
#pragma once

#include "runtime/manager/session.h"

#define TOOL_MAX_CALLS 16

struct tool_call;

struct tool_order {
	const char *tool;
	json_t *arguments; /* not yet checked; kept until the call is closed */
	bool withheld;     /* the agent was not offered this tool: only count and record it */

	/* Called once, from the loop, with a borrowed result or an error. May not close the call.
	 */
	void (*on_done)(void *context, const json_t *result, const struct error *err);
	void *context;
};

struct tool_call *tool_call_start(struct session *session, const struct caller *caller,
				  const struct tool_order *order, struct error *err);

/* Cancels it if it is still under way. `call` may be NULL. */
void tool_call_close(struct tool_call *call);
