/* Where the calling user's manager keeps its state, unless it is told otherwise. */
#pragma once

#include <limits.h>

#include "runtime/base/error.h"

MUST_CHECK int default_root_find(char root[PATH_MAX], struct error *err);
