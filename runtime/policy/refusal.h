/* Telling a request that a session's settings or limits stopped from one that merely failed. */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

static inline bool refusal_is_by_rule(const struct error *err)
{
	return err->code == ERROR_FORBIDDEN || err->code == ERROR_SESSION_ENDED ||
	       err->code == ERROR_NO_SPACE || err->code == ERROR_LIMIT ||
	       err->code == ERROR_QUOTA || err->code == ERROR_BUDGET;
}
