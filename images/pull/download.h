/* The body of a reply: bounded, and either held in memory or passed on, across broken transfers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/error.h"

#define AUTO_DOWNLOAD CLEANUP(download_release)

struct download {
	uint64_t limit;

	/* Gets each byte once, in order. If NULL, they go to `bytes` and each try starts over. */
	int (*take)(void *context, const char *data, size_t length, struct error *err);
	void *context;

	char *bytes;
	uint64_t received;
	uint64_t skip; /* what this reply repeats of an earlier one */
};

/* Returns the offset to ask for. */
uint64_t download_restart(struct download *download);

/* At the start of a body. `range` is a 206's Content-Range, or else NULL; `length` may be -1. */
MUST_CHECK int download_begin(struct download *download, const char *range, int64_t length,
			      struct error *err);

MUST_CHECK int download_add(struct download *download, const char *data, size_t length,
			    struct error *err);

void download_release(struct download *download);
