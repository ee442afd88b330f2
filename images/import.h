/* One archive on its way into the store, through a confined session-unpack. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "images/store.h"

struct image_import;

struct image_import_result {
	char digest[IMAGE_DIGEST_SIZE];
	uint64_t bytes; /* unpacked */
	uint64_t entries;
	json_t *warnings; /* a short list of printable strings; borrowed */
};

/* The hooks run from the event loop, never from inside a call below. */
struct image_import_options {
	uint64_t max_bytes;          /* unpacked; 0 for the default limit */
	uint64_t max_entries;        /* likewise */
	const char *expected_digest; /* or NULL; copied */

	/* There is room for image_import_write() again. */
	void (*on_writable)(void *context);

	/*
	 * Called once, with either a result or an error; an error may come before the input ends.
	 * The import is freed when it returns.
	 */
	void (*on_done)(void *context, const struct image_import_result *result,
			const struct error *err);
	void *context;
};

struct image_import *image_import_begin(struct image_store *store,
					const struct image_import_options *options,
					struct error *err);

/* Returns how many bytes were taken. After fewer than `length`, wait for a hook. */
size_t image_import_write(struct image_import *import, const void *data, size_t length);

/* There is no more input. */
void image_import_finish(struct image_import *import);

/* Leaves the store as it was, calls no hook, and frees `import`. */
void image_import_cancel(struct image_import *import);
