/* A root with only what a resolver reads, for a helper that has no user of its own to hide behind.
 */
#pragma once

#include "runtime/base/error.h"

/* Leaves /etc and the folders that resolv.conf may link into, read-only and still live. */
MUST_CHECK int resolver_root_enter(struct error *err);
