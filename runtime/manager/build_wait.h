/* A new session whose environment has a recipe: it starts from the image that the recipe makes. */
#pragma once

#include "runtime/manager/environment_store.h"
#include "runtime/manager/session_state.h"

/* For each tenant. They count toward no quota. */
#define BUILD_WAIT_MAX 256

/*
 * Returns 0 if the session can start now, with its image changed to the built one if need be.
 * Returns 1 if it waits for a build; it is then admitted and started, or failed, later.
 */
MUST_CHECK int build_wait_begin(struct session *session, const struct environment_choice *choice,
				struct error *err);

/*
 * A session that waits has no record by which a repeated request could find it. So the repeat
 * takes its place, and its build goes on. Call this before the new session takes its name.
 */
MUST_CHECK int build_wait_replace(const struct session *session, struct error *err);
