/* One stored image on its way out as an OCI archive, which a confined session-unpack writes. */
#pragma once

#include <jansson.h>

#include "images/store.h"

struct image_export;

/* The hooks run from the event loop, never from inside a call below. */
struct image_export_hooks {
	/* Returns false to have no more until image_export_resume(). */
	bool (*on_data)(void *context, const void *data, size_t length);

	/* Called once, with NULL if the archive is whole. The export is freed when it returns. */
	void (*on_done)(void *context, const struct error *err);
	void *context;
};

/*
 * `image` is as in plan.h, with `tree` and `scratch` as in import.h. Its files last until the end,
 * even if it is removed meanwhile.
 */
struct image_export *image_export_begin(struct image_store *store, json_t *image,
					const struct image_export_hooks *hooks, struct error *err);

void image_export_resume(struct image_export *export);

/* Calls no hook, and frees `export`. */
void image_export_cancel(struct image_export *export);
