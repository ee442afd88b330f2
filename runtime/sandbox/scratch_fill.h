/* Copies a snapshot's scratch into a new session's. */
#pragma once

#include <stdint.h>

#include "runtime/base/error.h"

/* As real root: returns a mount of the stored tree, on which its owners are the session's ids. */
MUST_CHECK int scratch_fill_open(int tree_fd, int userns_fd, struct error *err);

/*
 * As the session's root, inside its root, before its first program. What a host mount or a volume
 * covers is left out. `scratch` is its size, for the error.
 */
MUST_CHECK int scratch_fill(int source_fd, uint64_t scratch, struct error *err);
