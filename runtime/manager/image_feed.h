/* Passes what a helper writes to a pipe on to an upload, as fast as that takes it. */
#pragma once

#include "runtime/manager/image_upload.h"
#include "runtime/manager/wakeup.h"

/* The owner sets the first two members, and zeroes the rest. */
struct image_feed {

	/* At the pipe's end, with NULL, or with an error. It may free the feed. */
	void (*on_end)(void *context, const struct error *err);
	void *context;

	struct image_upload *upload;
	int fd;
	struct wakeup reading;
	size_t start, end; /* of what the upload has yet to take */
	char buffer[256 * 1024];
};

/* Borrows `fd`, which does not block. */
MUST_CHECK int image_feed_start(struct image_feed *feed, struct event_base *base, int fd,
				struct image_upload *upload, struct error *err);

/* For the upload's on_writable. */
void image_feed_resume(struct image_feed *feed);

/* Harmless if it has not started. */
void image_feed_stop(struct image_feed *feed);
