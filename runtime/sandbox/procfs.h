/* A session's /proc: its own processes, with the host's secrets and switches covered. */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

/* Returns a detached /proc of the caller's pid namespace. */
MUST_CHECK int procfs_open(struct error *err);

/*
 * Comes after devices_mount(), whose null device covers the files. If the session's user is
 * `real_root`, who owns them, all but the processes' folders is read-only too.
 */
MUST_CHECK int procfs_mount(int proc_fd, int scratch_fd, int root_fd, bool real_root,
			    struct error *err);
