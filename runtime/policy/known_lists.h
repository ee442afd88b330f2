/*
 * The long lists of hosts that this process has read lately. Sessions of one environment bring the
 * same list again and again; this way it is parsed once, and held once.
 */
#pragma once

#include "runtime/policy/pattern_set.h"

/* Returns the set whose canonical spelling `texts` is, or NULL. Share it before the next call. */
const struct pattern_set *known_lists_find(const json_t *texts);

/* Remembers `set` if it is long, in place of those that have gone unused the longest. */
void known_lists_keep(struct pattern_set *set);
