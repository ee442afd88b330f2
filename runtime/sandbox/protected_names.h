/* The files through which a wrapped command could have something run outside its session. */
#pragma once

#include "runtime/sandbox/view_plan.h"

/* Protects every such name at `top`, and those that exist in the folders below it. */
MUST_CHECK int protected_names_add(struct view_plan *plan, const struct host_view *view,
				   const char *top, struct error *err);
