/* A folder as a stream of tar, in the form of docs/files.md. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

#include "runtime/base/json.h"

#define TREE_MAX_DEPTH 256

struct tree_stream {
	/* One of these. A piece is valid until the next call, and an empty one is the end. */
	int (*write)(void *context, const void *data, size_t length, struct error *err);
	ssize_t (*read)(void *context, const void **data, struct error *err);
	void *context;

	/* Packing only: keep owners, set-id bits and devices, and enter no other filesystem. */
	bool as_image;

	/* Counts the entries that are of a kind that is not copied, and the mounts not entered. */
	size_t left_out;
};

/* Follows no link beneath `folder`. After a failure the archive has no end marker. */
typedef int tree_packer(const char *folder, struct tree_stream *stream, struct error *err);

struct tree_survey {
	char key[65]; /* a digest of every entry's name, inode, size and times */
	struct timespec last_change;
};

/* Looks at what `as_image` would pack, and reads no file. */
typedef int tree_surveyor(const char *folder, struct tree_survey *survey, struct error *err);

/*
 * Makes the archive's "." as `name` in the private folder `dir_fd`, and nothing outside it,
 * whatever the archive holds. A failure may leave a part.
 */
typedef int tree_unpacker(int dir_fd, const char *name, struct tree_stream *stream,
			  struct error *err);
