/* Writing a permitted request's head afresh, with secrets' values for their placeholders. */
#pragma once

#include <event2/buffer.h>

#include "netns/inspector/request.h"
#include "netns/inspector/terms.h"

#define REWRITE_MAX_PLACEHOLDERS 16

/*
 * Adds the head to `out`, whole or not at all. `*used` gains a bit for each of the terms' secrets
 * that went into it.
 */
MUST_CHECK int rewrite_head(const struct terms *terms, const struct request *request, bool upgrades,
			    struct evbuffer *out, uint64_t *used, struct error *err);
