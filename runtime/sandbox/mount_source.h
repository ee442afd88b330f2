/*
 * Finds a host mount's source. One source may lie within another that is writable, where an earlier
 * session with the same settings could have put a link to any of the host's files.
 */
#pragma once

#include "runtime/policy/environment.h"

/* Returns an O_PATH descriptor. Follows links, but none within a `rw` source of `environment`. */
MUST_CHECK int mount_source_open(const struct environment *environment, const char *source,
				 struct error *err);
