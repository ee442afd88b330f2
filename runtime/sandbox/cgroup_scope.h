/*
 * On cgroup v2 a group that holds processes cannot hand controllers to its children, and a manager
 * started from a shell shares its group with that shell. systemd can give it one of its own.
 */
#pragma once

#include "runtime/base/error.h"

/* Returns once this process is alone in a new, delegated scope called `name`. */
MUST_CHECK int cgroup_scope_enter(const char *name, struct error *err);
