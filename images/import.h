/* One archive on its way into the store, through a confined session-unpack. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "images/store.h"

#define IMAGE_MAX_RELATIVES 8

struct image_import;

struct image_import_result {
	char digest[IMAGE_DIGEST_SIZE]; /* of the input */

	/*
	 * At least one; borrowed. Each has the members of plan.h, and: `tree`, and maybe `scratch`,
	 * for image_store_open_tree(); unpacked `bytes` and `entries`; printable `warnings`.
	 */
	json_t *images;
};

/* The stored trees that a new image may draw on. Empty strings are unused. */
struct image_kin {
	char base[IMAGE_DIGEST_SIZE]; /* is exactly the new image's first `base_layers` layers */
	size_t base_layers;
	char relatives[IMAGE_MAX_RELATIVES][IMAGE_DIGEST_SIZE]; /* have a layer in common with it */
};

/* The hooks run from the event loop, never from inside a call below. */
struct image_import_options {
	uint64_t max_bytes;          /* unpacked; 0 for the default limit */
	uint64_t max_entries;        /* likewise */
	const char *expected_digest; /* or NULL */
	const char *platform;        /* or NULL for the host's */

	/*
	 * Whose import it is; borrowed until the end. Only the parser knows a layered image's
	 * digest, so each scope has its own tree for it, and cannot spoil another's.
	 */
	const char *scope;

	/* The sender's word for the input, or NULL. Equal ones in a scope are unpacked once. */
	const char *source;

	/*
	 * If set, the input is one layer for this image: {digest, tree, platform, layers, config},
	 * where the config is the one that the new image is to have.
	 */
	json_t *base;
	bool with_scratch; /* see UNPACK_SCRATCH_PREFIX */

	/* Fills the zeroed `kin` with trees that this scope is entitled to. May be NULL. */
	void (*find_kin)(void *context, const json_t *layers, struct image_kin *kin);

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
