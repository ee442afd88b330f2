/* Ending a fixture: its sessions, its manager if that is private, and its folder. */
#pragma once

#include "cli/invocation.h"

/* The keeper and `fixture stop` may both call this. The later one finds nothing to do. */
MUST_CHECK int fixture_end(const struct invocation *call, const char *folder, struct error *err);

/* For one that failed to open. The folder goes, whatever else fails. */
void fixture_discard(const struct invocation *call, const char *folder);
