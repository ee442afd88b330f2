/*
 * Makes an ordinary user's manager the root of a user namespace, with a mount namespace to match.
 * It stays on the host's network. For real root, this does nothing.
 */
#pragma once

#include "runtime/manager/state_directory.h"

/*
 * Joins the namespace of the sessions that an earlier manager left in `state`, or makes one.
 * `state` may be NULL. It is opened again; the old descriptor stays open, for the lock on it.
 */
MUST_CHECK int rootless_enter(struct state_directory *state, struct error *err);
