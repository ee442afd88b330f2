/* Mounts made and placed by descriptor, so that no path is resolved twice. These set errno. */
#pragma once

#include <sys/mount.h>

#include "runtime/base/cleanup.h"

#define MOUNT_PLAIN (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define MOUNT_INERT (MOUNT_PLAIN | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY)

/*
 * Returns a new, detached filesystem. `options` holds keys and values in turn, then NULL. A flag's
 * value is NULL.
 */
MUST_CHECK int mount_new(const char *type, const char *const *options, unsigned attributes);

/* The three paths start from the working directory. */
MUST_CHECK int mount_new_overlay(const char *lower, const char *upper, const char *work);

/*
 * Returns a detached, private copy of `path`, or of `dir_fd` if that is "". `flags` is 0 or
 * AT_RECURSIVE. A link in the last component is not followed.
 */
MUST_CHECK int mount_clone(int dir_fd, const char *path, int flags, unsigned attributes);

/* `tree_fd` goes on naming the mount. */
MUST_CHECK int mount_attach(int tree_fd, int dir_fd, const char *path);

MUST_CHECK int mount_bind(int from_fd, const char *from, int to_fd, const char *to,
			  unsigned attributes);

/* Not the mounts below it. */
MUST_CHECK int mount_make_read_only(int tree_fd);
