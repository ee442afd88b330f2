/* Taking every file away from a process that is still root. */
#pragma once

#include "runtime/base/error.h"

/* Returns a read-only, empty mount, for a process that changes its root later. */
MUST_CHECK int empty_root_mount(struct error *err);

MUST_CHECK int empty_root_enter(struct error *err);
