/*
 * The addresses that one session's names led to a moment ago, so that a burst of connections costs
 * one query. An answer is kept for its TTL, and no longer than RECENT_LOOKUPS_LONGEST_S. Sessions
 * share none, and each connection still has its address checked.
 */
#pragma once

#include "netns/gateway/lookup.h"

#define RECENT_LOOKUPS_LONGEST_S 5

/* NULL stands for none. One free() releases it. */
struct recent_lookups;

const struct lookup_result *recent_lookups_find(const struct recent_lookups *recent,
						const char *name, int64_t now_ms);

void recent_lookups_keep(struct recent_lookups **recent, const char *name,
			 const struct lookup_result *result, int64_t now_ms);
