/* Where this process's cgroups are in the filesystem. */
#pragma once

#include <limits.h>

#include "runtime/base/error.h"

/*
 * Writes the folder of our cgroup in the v1 hierarchy that has `controller`, or in the v2 one if
 * that is NULL. Given `wanted`, a path as in /proc/self/cgroup, it writes that cgroup's instead.
 * Fails with ERROR_NOT_FOUND if there is no such hierarchy.
 */
MUST_CHECK int cgroup_mounts_find(const char *controller, const char *wanted, char out[PATH_MAX],
				  struct error *err);
