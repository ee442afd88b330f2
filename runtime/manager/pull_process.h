/* Starting and ending one session-pull. images/pull/protocol.h says what passes between. */
#pragma once

#include "runtime/manager/tenant_state.h"

struct pull_process {
	int pidfd, control_fd, archive_fd;
	struct id_claim ids; /* no two pulls share a user, so none can see another's credentials */
};

#define PULL_PROCESS_NONE                                                                          \
	((struct pull_process){ .pidfd = -1, .control_fd = -1, .archive_fd = -1, .ids.fd = -1 })

/* `wanted` has the caller's `reference`, `platform` and `credentials`. Stop it even if this fails.
 */
MUST_CHECK int pull_process_start(struct pull_process *process, const struct tenant *tenant,
				  json_t *wanted, struct error *err);

/* For a process that has hung up with no last word. Returns -1. */
int pull_process_explain(struct pull_process *process, struct error *err);

void pull_process_stop(struct pull_process *process);
