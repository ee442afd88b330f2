/* Laying a host view's plan over a copy of the host's mounts. */
#pragma once

#include "runtime/sandbox/view_plan.h"

/* Returns the detached copy that becomes the root. */
MUST_CHECK int view_mounts_open_root(const struct view_plan *plan, struct error *err);

/*
 * The working directory is the scratch filesystem, with `dev` in it, and the process's root is
 * still the host's. Also writes the list of runtime/confine/guard_list.h.
 */
MUST_CHECK int view_mounts_apply(const struct view_plan *plan, const struct host_view *view,
				 int root_fd, struct error *err);

/* Covers /etc/NAME, if the view has it, with a file of one or more lines. */
MUST_CHECK int view_mounts_cover_etc(int root_fd, const char *name, const char *start,
				     const char *value);
