/* Starting and ending our own helper programs. Children are held by pidfd, never by number. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/* Writes the path of program `name`, which sits in the same folder as the running one. */
MUST_CHECK int process_sibling_path(const char *name, char *out, size_t size, struct error *err);

/*
 * Runs argv[0] with `fds` as descriptors 3, 4, ...; /dev/null as 0 and 1; our standard error;
 * default signal handling; and no environment but the sanitizers' options. Returns a pidfd.
 */
MUST_CHECK int process_spawn(const char *const argv[], const int *fds, size_t fd_count,
			     struct error *err);

/* Sends SIGKILL. Harmless if the process has ended. */
void process_kill(int pidfd);

/* Waits for a child. Returns its exit status, 128+N for signal N, or -1 if it is not our child. */
int process_reap(int pidfd);

/* Makes `fds` descriptors `first`, `first`+1, ..., open across exec, and closes all above them. */
MUST_CHECK int process_arrange_fds(int first, const int *fds, size_t fd_count);

/* Unblocks every signal and gives it its default action. */
void process_reset_signals(void);
