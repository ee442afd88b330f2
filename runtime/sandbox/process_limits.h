/* Gives every session the same resource limits and priorities, whatever the manager's are. */
#pragma once

#include "runtime/base/error.h"

/* No limit but the core limit goes above the hard limit that was inherited. */
MUST_CHECK int process_limits_reset(int proc_fd, struct error *err);
