/* Which manager a call is for: the one that SESSIONCTL_HOST names, or else a local one. */
#pragma once

#include <limits.h>

#include "cli/invocation.h"

/* What `call->client` points into. Starts zeroed. */
struct manager_choice {
	char root[PATH_MAX];
	struct remote remote;
};

bool manager_choice_is_remote(void);

/* Sets `call->client`. It makes no connection. */
MUST_CHECK int manager_choice_make(struct manager_choice *choice, struct invocation *call,
				   struct error *err);
void manager_choice_release(struct manager_choice *choice);
