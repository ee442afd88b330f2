/*
 * What starting and ending a helper for one job takes: session-pull, -fetch and -snapshot.
 * `program` is its name. Each function that returns a descriptor returns -1 on failure.
 */
#pragma once

#include "runtime/base/json.h"

/* Returns the helper's end. `*ours` does not block, and is the caller's even after a failure. */
MUST_CHECK int helper_process_pipe(const char *program, int *ours, struct error *err);

/* Returns a file in memory that holds `request`, which may hold credentials, or be NULL to fail. */
MUST_CHECK int helper_process_request(const char *program, const json_t *request,
				      struct error *err);

/* As process_spawn(). `argument` may be NULL. */
MUST_CHECK int helper_process_start(const char *program, const char *argument, const int *fds,
				    size_t fd_count, struct error *err);

/*
 * Kills it, closes `*pidfd` and returns its status, or -1 if there is none. A helper is in no
 * session's freezer and writes to no disk, so it dies at once.
 */
int helper_process_end(int *pidfd);
