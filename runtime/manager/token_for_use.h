/* The token that a caller hands on, for one session's commands and files and nothing else. */
#pragma once

#include "runtime/manager/token.h"

/*
 * Returns its text. It is derived from `shown`, the text of the caller's own token, so asking again
 * gives the same one though only its digest is stored. With NULL, each is new.
 */
json_t *token_for_use(struct manager *manager, const struct caller *caller, const char *shown,
		      const char *session, struct error *err);
