/* A tree as a tar stream. The same tree always gives the same bytes. */
#pragma once

#include <archive.h>
#include <stdbool.h>
#include <stdint.h>

#include "images/digest.h"

struct packed {
	char digest[IMAGE_DIGEST_SIZE];
	uint64_t size;
	bool has_odd_attributes;
};

MUST_CHECK int pack_measure(int root_fd, struct packed *packed, struct error *err);

/* Writes the stream as the data of `outer`'s current entry. */
MUST_CHECK int pack_write(int root_fd, const struct packed *measured, struct archive *outer,
			  struct error *err);

/* Starts a pax archive, which writes names as the bytes that they are. */
struct archive *pack_new_archive(struct error *err);

/* Says why `archive` failed. Returns -1. */
int pack_failed(struct archive *archive, struct error *err);
