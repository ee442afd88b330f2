/*
 * A session that can write a privileged program on the host can rewrite it through mmap, which
 * clears neither its mode bits nor its capabilities. So such a folder is never mounted writable.
 */
#pragma once

#include "runtime/base/error.h"

/* Fails if `path`, or a file below it, is setuid or setgid or has capabilities. */
MUST_CHECK int setuid_scan(const char *path, struct error *err);
