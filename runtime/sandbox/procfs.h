/* A session's /proc: its own processes, with the host's secrets and switches covered. */
#pragma once

#include "runtime/base/error.h"

/* Returns a detached /proc of the caller's pid namespace. */
MUST_CHECK int procfs_open(struct error *err);

/* Comes after devices_mount(), whose null device covers the files. */
MUST_CHECK int procfs_mount(int proc_fd, int scratch_fd, int root_fd, struct error *err);

/* Makes all of it read-only but the processes' folders, for a session whose user is real root. */
MUST_CHECK int procfs_seal(int proc_fd, struct error *err);
