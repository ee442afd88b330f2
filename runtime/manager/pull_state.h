/* A pull, as its own modules see it. */
#pragma once

#include "images/store.h"
#include "runtime/manager/image_feed.h"
#include "runtime/manager/pull.h"
#include "runtime/manager/pull_process.h"
#include "runtime/policy/image_reference.h"

struct pull {
	struct tenant *tenant;
	struct caller caller;
	struct pull_hooks hooks;
	char reference[REFERENCE_TEXT_SIZE]; /* in full */
	char default_name[REFERENCE_TEXT_SIZE];

	struct pull_process process;
	struct image_upload *upload; /* NULL once it is over */
	struct wakeup listening, deadline;

	char digest[IMAGE_DIGEST_SIZE]; /* "" until the plan has come */
	uint64_t total_bytes;
	bool is_verified; /* session-pull has said that all is well */
	bool is_drained;  /* the archive has ended */

	struct image_feed feed;
};

/* Acts on session-pull's next message, which is not trusted. Fails if the pull has. */
MUST_CHECK int pull_listen(struct pull *pull, struct error *err);
