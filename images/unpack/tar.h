/*
 * The entries of a tar, read strictly: what libarchive would pass over with a warning is an error
 * here, since the result would be a wrong tree. Names are the archive's own bytes.
 */
#pragma once

#include <archive_entry.h>
#include <stdint.h>

#include "images/digest.h"
#include "runtime/base/error.h"

struct tar;

struct tar_block {
	const void *data;
	size_t length;
	int64_t offset; /* in the file; what no block covers is a hole */
};

struct tar_options {
	uint64_t max_bytes;   /* of the files' contents */
	uint64_t spent_bytes; /* by earlier archives under the same limit */

	/* A layer may be empty. It stops at its end marker, as for all that scan or run images. */
	bool is_layer;
	struct digest_state *hash; /* is given all of the uncompressed bytes; or NULL */
};

/* Borrows `fd`. */
struct tar *tar_open(int fd, const struct tar_options *options, struct error *err);

/* Returns 1 with an entry, which lasts until the next call, or 0 at the end of the input. */
MUST_CHECK int tar_next_entry(struct tar *tar, struct archive_entry **entry, struct error *err);

/* Returns 1 with a block of the current entry's contents, or 0 after the last. */
MUST_CHECK int tar_next_block(struct tar *tar, struct tar_block *block, struct error *err);

uint64_t tar_content_bytes(const struct tar *tar);

void tar_close(struct tar *tar);
