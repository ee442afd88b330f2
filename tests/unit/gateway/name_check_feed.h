/* What the tests of the name check share. */
#pragma once

#include <sys/param.h>

#include "netns/gateway/name_check.h"
#include "tests/unit/claims.h"

#define NAME "api.example.com"
#define OTHER "collect.example.net"
#define AUTO_CHECK CLEANUP(release_check)

static inline void release_check(struct name_check **check)
{
	name_check_free(*check);
}

/* Feeds `first` bytes, and the rest in pieces of `step`. */
static inline enum name_check_status feed_split(struct name_check *check, const char *data,
						size_t length, size_t first, size_t step)
{
	enum name_check_status status = name_check_feed(check, data, first);

	for (size_t at = first; at < length; at += step)
		status = name_check_feed(check, data + at, MIN(step, length - at));
	return status;
}

static inline enum name_check_status client_says(struct name_check *check, const char *text)
{
	return name_check_feed(check, text, strlen(text));
}

static inline enum name_check_status server_says(struct name_check *check, const char *text)
{
	return name_check_feed_server(check, text, strlen(text));
}
