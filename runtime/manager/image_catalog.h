/*
 * Which tenant has which image, under which names. A tenant sees its own images and then the
 * operator's; knowing a digest gives it nothing else.
 */
#pragma once

#include "images/store.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"
#include "runtime/manager/page.h"

#define IMAGE_NAME_MAX_LENGTH 200
#define IMAGE_SOURCE_PREFIX "source:"

/* What a session, or an image on top, needs of a stored image. */
struct image_choice {
	char digest[IMAGE_DIGEST_SIZE];
	char tree[IMAGE_DIGEST_SIZE];    /* for image_store_open_tree() */
	char scratch[IMAGE_DIGEST_SIZE]; /* likewise, what fills a new scratch; or "" */
	char platform[64];
	json_t *config; /* see images/config.h */
	json_t *layers; /* their digests, uncompressed, from the lowest */
};

/* `reference` is a name, a digest, the start of one, or "source:KEY". */
MUST_CHECK int image_catalog_choose(struct manager *manager, const struct caller *caller,
				    const char *reference, struct image_choice *choice,
				    struct error *err);

/* For a choice that is zeroed or filled. */
void image_choice_clear(struct image_choice *choice);

MUST_CHECK int image_catalog_resolve(struct manager *manager, const struct caller *caller,
				     const char *reference, char digest[IMAGE_DIGEST_SIZE],
				     struct error *err);

json_t *image_catalog_show(struct manager *manager, const struct caller *caller,
			   const char *reference, struct error *err);
json_t *image_catalog_list(struct manager *manager, const struct caller *caller,
			   const struct page *page, struct error *err);

/* Returns the image as it was. */
json_t *image_catalog_remove(struct manager *manager, const struct caller *caller,
			     const char *reference, struct error *err);

/* Removes the trees that no tenant has. */
void image_catalog_sweep(struct manager *manager);

/* Removes this tree, if no tenant has it. */
void image_catalog_collect(struct manager *manager, const char *digest);
