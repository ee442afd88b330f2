/* Telling people what they gave us, when it is not a root filesystem's tarball. */
#pragma once

#include "images/unpack/warnings.h"
#include "runtime/base/error.h"

#define RECOGNIZE_HEAD_SIZE 32

/* Explains input that is no tar, from its first bytes after decompression. Returns -1. */
int recognize_other_format(const char head[RECOGNIZE_HEAD_SIZE], struct error *err);

/* Refuses an unpacked tree that is empty, or is a docker or OCI image's packaging. */
MUST_CHECK int recognize_root_filesystem(int root_fd, struct warnings *warnings, struct error *err);
