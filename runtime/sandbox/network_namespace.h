/* Makes a session's network namespace on another core, while its mounts are being built. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/*
 * It will belong to `userns_fd`. `proc_fd` is a /proc of the caller's pid namespace. This is for a
 * set-up process, once; it must keep both open, and not exec, until it has awaited the result.
 */
MUST_CHECK int network_namespace_begin(int proc_fd, int userns_fd, struct error *err);

/* Returns the namespace. */
MUST_CHECK int network_namespace_await(struct error *err);
