/* Builds a session's filesystem in a mount namespace of its own, and makes it the root. */
#pragma once

#include "runtime/sandbox/sandbox.h"

/*
 * The caller is real root, and is the set-up process: on failure it exits, so nothing is undone.
 * `writes_as_root` tells whether a host mount makes the session's files the host's root's.
 */
MUST_CHECK int rootfs_enter(const struct sandbox_options *options, int proc_fd, int userns_fd,
			    bool *writes_as_root, struct error *err);
