/*
 * Which tenant has which image, under which names. A tenant sees its own images and then the
 * operator's; knowing a digest gives it nothing else.
 */
#pragma once

#include "images/import.h"
#include "images/name.h"
#include "images/platform.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"
#include "runtime/manager/page.h"

/* What a session, or an image on top, needs of a stored image. */
struct image_choice {
	char digest[IMAGE_DIGEST_SIZE];
	char tree[IMAGE_DIGEST_SIZE];    /* for image_store_open_tree() */
	char scratch[IMAGE_DIGEST_SIZE]; /* likewise, what fills a new scratch; or "" */
	json_t *config;                  /* see images/config.h */
};

/* `reference` is a name, a digest, the start of one, or "source:KEY". */
MUST_CHECK int image_catalog_choose(struct manager *manager, const struct caller *caller,
				    const char *reference, struct image_choice *choice,
				    struct error *err);

/* For a choice that is zeroed or filled. */
void image_choice_clear(struct image_choice *choice);

/* Returns the image as images/import.h describes it, with the name that was meant, if it has any.
 */
json_t *image_catalog_record(struct manager *manager, const struct caller *caller,
			     const char *reference, struct error *err);

json_t *image_catalog_show(struct manager *manager, const struct caller *caller,
			   const char *reference, struct error *err);
json_t *image_catalog_list(struct manager *manager, const struct caller *caller,
			   const struct page *page, struct error *err);

/* Whether `reference` is one of the names that the caller's own tenant has given. */
bool image_catalog_is_own_name(struct manager *manager, const struct caller *caller,
			       const char *reference, char name[IMAGE_NAME_MAX_LENGTH + 1]);

/* image_kin.c */

/* Finds, among the images that the caller sees, those with some of `layers`. */
void image_catalog_find_kin(struct manager *manager, const struct caller *caller,
			    const json_t *layers, struct image_kin *kin);

/*
 * `layers` lists an image's uncompressed digests, from the lowest. Returns how many of the first
 * ones the caller has already, so that an upload may leave their blobs out.
 */
size_t image_catalog_count_held(struct manager *manager, const struct caller *caller,
				const json_t *layers);

/* image_removal.c */

/* Returns the image as it was. */
json_t *image_catalog_remove(struct manager *manager, const struct caller *caller,
			     const char *reference, struct error *err);

/* Removes the tenant's images that no session uses and that have no name, or for `all` no declared
 * one. */
json_t *image_catalog_prune(struct manager *manager, const struct caller *caller, bool all,
			    struct error *err);

/* Removes the trees that no tenant has. */
void image_catalog_sweep(struct manager *manager);

/* Removes the `tree` and `scratch` of `image`, if no tenant has them. */
void image_catalog_collect(struct manager *manager, const json_t *image);
