/* Running sessionctl from inside somebody else's process, so with no fork and no change to signals.
 */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

struct tool_call {
	const char *fixture;      /* its folder; NULL keeps the caller's SESSIONCTL_FIXTURE */
	const char *const *words; /* after the program's name */
	const char *const *more;  /* after those, or NULL */
};

/* Waits for its end. Returns its first line of output, which may be empty, for free(). */
char *tool_run(const struct tool_call *call, struct error *err);

/* Returns its first line of output, and leaves it running. */
char *tool_start(const struct tool_call *call, pid_t *process, struct error *err);
void tool_stop(pid_t process);
