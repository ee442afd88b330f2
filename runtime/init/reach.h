/*
 * Opening what a file operation may touch. The kernel keeps every path inside the session, but
 * /proc would show a built-in its own memory, which began as init's; so all of /proc is refused.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "runtime/base/error.h"

/* How deep a tree may be. Each level holds descriptors and a buffer. */
#define REACH_MAX_DEPTH 256

bool reach_is_proc(int fd);

/* `shown` names it in errors. `flags` includes O_PATH or O_DIRECTORY, so that it cannot wait. */
MUST_CHECK int reach_open(int dir_fd, const char *name, const char *shown, int flags,
			  struct stat *status, struct error *err);

/* For reading. A FIFO or a device is refused unopened. `flags` is 0 or O_NOFOLLOW. */
MUST_CHECK int reach_open_regular(int dir_fd, const char *name, const char *shown, int flags,
				  struct stat *status, struct error *err);

MUST_CHECK int reach_check_regular(const struct stat *status, const char *shown, struct error *err);

/* Refuses a mount point. */
MUST_CHECK int reach_check_unmounted(int dir_fd, const char *name, const char *shown,
				     struct error *err);

MUST_CHECK int reach_check_depth(int depth, struct error *err);

/* Hands `take` exactly `size` bytes of `fd`, a piece at a time. */
MUST_CHECK int reach_pour(int fd, off_t size, const char *shown,
			  int (*take)(void *context, const void *data, size_t length,
				      struct error *err),
			  void *context, struct error *err);
