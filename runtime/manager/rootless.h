/*
 * Makes an ordinary user's manager the root of a user namespace, with a mount namespace to match.
 * It stays on the host's network. For real root, this does nothing.
 */
#pragma once

#include "runtime/manager/state_directory.h"

/*
 * Joins the namespace of the sessions that an earlier manager left in `state`, or makes one.
 * `state` is locked, or NULL; it is opened again, and the lock is kept until the process ends.
 */
MUST_CHECK int rootless_enter(struct state_directory *state, struct error *err);
