/* Taking every file away from a process that is still root. */
#pragma once

#include "runtime/base/error.h"

MUST_CHECK int empty_root_enter(struct error *err);
