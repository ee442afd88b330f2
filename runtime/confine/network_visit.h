/*
 * Doing a little work in another network namespace. Real root goes there and comes back. An
 * ordinary user could never come back to the host's, so a short-lived process goes instead, sharing
 * the caller's memory and descriptors. A socket stays in the namespace where it was made.
 */
#pragma once

#include <limits.h>

#include "runtime/base/cleanup.h"

#define NETWORK_VISIT_NEW INT_MIN /* not -1, which a closed descriptor is */

/*
 * Calls `work` in the namespace that `fd` names (a pidfd will do), or in a new one. Returns 0 if it
 * was called, with errno as it left it, and otherwise -1.
 */
MUST_CHECK int network_visit(int fd, void (*work)(void *context), void *context);
