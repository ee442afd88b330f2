/* A request's target, split and then decoded. Its strings hold no NUL, but may not be UTF-8. */
#pragma once

#include <stdbool.h>

#include "runtime/base/json.h"

#define TARGET_MAX_OPERANDS 2

/* Starts zeroed. */
struct target {
	json_t *segments; /* a list */
	json_t *query;    /* an object of lists, since a key may be repeated */
};

MUST_CHECK int target_parse(struct target *target, const char *text, struct error *err);
void target_release(struct target *target);

/* Each "*" in `pattern` matches one segment, which joins `operands`. */
bool target_matches(const struct target *target, const char *pattern,
		    const char *operands[TARGET_MAX_OPERANDS]);

/* `keys` are separated by spaces. Only one that ends in "*" may be repeated. */
MUST_CHECK int target_check_query(const struct target *target, const char *keys, struct error *err);
