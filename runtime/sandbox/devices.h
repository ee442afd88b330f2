/* A session's /dev: a few harmless devices, terminals of its own, and shared memory in scratch. */
#pragma once

#include "runtime/base/error.h"

/* Builds it in the folder "dev" of `scratch_fd`, and mounts that read-only under `root_fd`. */
MUST_CHECK int devices_mount(int scratch_fd, int root_fd, uid_t first_id, struct error *err);
