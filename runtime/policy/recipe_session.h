/* The settings of the session in which an environment's recipe runs. */
#pragma once

#include "runtime/policy/environment.h"

/*
 * Returns a request for that session, on `image`. Of the package managers' presets it lists only
 * the hosts within `ceiling`, unless that is NULL. Other hosts are for ceiling_apply() to judge.
 */
json_t *recipe_session_request(const struct environment *environment, const char *image,
			       const struct allowlist *ceiling, struct error *err);
