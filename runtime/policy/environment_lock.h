/* What a locked environment lets a caller change. */
#pragma once

#include "runtime/policy/environment.h"

/*
 * `merged` is `request` on top of `locked`. Refuses, as ERROR_FORBIDDEN, each setting that is wider
 * than in `locked`, and then bounds the special addresses of `merged` by those of `locked`.
 */
MUST_CHECK int environment_lock_apply(struct environment *merged, const struct environment *locked,
				      const json_t *request, struct error *err);
