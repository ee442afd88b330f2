/*
 * A session that can write a privileged program on the host can rewrite it through mmap, which
 * clears neither its mode bits nor its capabilities. So a folder that holds one is not mounted
 * writable. Nothing protects one that the host puts there later.
 */
#pragma once

#include "runtime/base/error.h"

/* Fails if `fd`, or a file below it, is setuid or setgid or has capabilities. `path` is for errors.
 */
MUST_CHECK int setuid_scan(int fd, int proc_fd, const char *path, struct error *err);
