/* The state directory when no option names one: SESSIONCTL_ROOT as written, or the user's own. */
#pragma once

#include <limits.h>

#include "runtime/base/error.h"

MUST_CHECK int default_root_find(char root[PATH_MAX], struct error *err);
