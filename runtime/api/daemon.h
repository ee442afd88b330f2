/* Going into the background, and becoming the one manager of a state directory. */
#pragma once

#include <stdbool.h>

#include "runtime/manager/state_directory.h"

/*
 * Returns 1 in a new background process, which must call daemon_report(). In the caller it waits
 * for that, and returns 0 or the failure.
 */
MUST_CHECK int daemon_fork(int *report_fd, struct error *err);

/* `failure` is NULL if a manager now answers. Closes the descriptor. */
void daemon_report(int *report_fd, const struct error *failure);

/*
 * Returns 1 with the lock, or 0 if another manager answers. Waits for one that starts or stops.
 * With `replace`, it tells one that answers to stop.
 */
MUST_CHECK int daemon_take_charge(const struct state_directory *state, bool replace,
				  struct error *err);

/* Tells a service manager that waits on NOTIFY_SOCKET, if any, that requests are now answered. */
MUST_CHECK int daemon_announce(struct error *err);

/* Points standard error at the log, and the other two at nothing. */
MUST_CHECK int daemon_redirect(const struct state_directory *state, struct error *err);
