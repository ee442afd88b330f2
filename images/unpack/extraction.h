/* One tree, and the archives that are unpacked on it in turn, under one limit. */
#pragma once

#include "images/unpack/entry.h"

struct extraction {
	struct unpack_limits limits;
	uint64_t bytes, entries;
	struct entry_writer root;
	struct entry_writer scratch; /* if it is open, takes the entries that are marked for it */
};

enum extraction_mode {
	EXTRACT_PLAIN,
	EXTRACT_FIRST_LAYER,
	EXTRACT_LATER_LAYER,
	EXTRACT_SNAPSHOT, /* a later layer that session-snapshot wrote */
	EXTRACT_NOTHING,  /* only reads a layer */
};

/* Opens the directories, making those that are missing. `scratch` may be NULL. Clears the umask. */
MUST_CHECK int extraction_begin(struct extraction *extraction, const char *root,
				const char *scratch, const struct unpack_limits *limits,
				struct error *err);

/* Reads `fd` to its end. Unless `hash` is NULL, it is given the uncompressed bytes. */
MUST_CHECK int extraction_add(struct extraction *extraction, int fd, enum extraction_mode mode,
			      struct digest_state *hash, struct error *err);

/* Due after extraction_begin(), even if that failed. */
void extraction_end(struct extraction *extraction, struct unpack_report *report);
