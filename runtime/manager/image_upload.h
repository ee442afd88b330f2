/* An archive that a caller sends, on its way to becoming that caller's images. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"

struct image_upload;

struct image_upload_options {
	/* Each string may be NULL, and is borrowed until the end. */
	const char *name, *source; /* for the archive's first image */
	const char *digest;        /* of the bytes, to verify */
	const char *platform;
	bool ignore_tags;

	/*
	 * With `base`, a reference, the bytes are one layer to put on that image: a tar with
	 * whiteouts. `config`, as in images/config.h, replaces the base's unless it is NULL.
	 *
	 * With `with_scratch`, entries under UNPACK_SCRATCH_PREFIX, and their hard links' targets,
	 * lose that prefix and make the image's second tree, if there are any. The base's own
	 * is not carried over.
	 */
	const char *base;
	json_t *config;
	bool with_scratch;

	/* There is room for image_upload_write() again. */
	void (*on_writable)(void *context);

	/* With a borrowed image, or an error, which may come early. The upload is then freed. */
	void (*on_done)(void *context, json_t *image, const struct error *err);
	void *context;
};

struct image_upload *image_upload_begin(struct manager *manager, const struct caller *caller,
					const struct image_upload_options *options,
					struct error *err);

/* Returns how many bytes were taken. After fewer than `length`, wait for a hook. */
size_t image_upload_write(struct image_upload *upload, const void *data, size_t length);

void image_upload_finish(struct image_upload *upload);

/* Stores nothing, calls no hook, and frees `upload`. */
void image_upload_cancel(struct image_upload *upload);
