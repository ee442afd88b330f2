/* The side of the store that imports and exports use. */
#pragma once

#include "images/store.h"
#include "images/workspace.h"

#define STORE_TREES "trees"
#define STORE_WORK "work"

struct image_store {
	int layout_fd; /* holds those two */
	struct workspace workspace;
	uid_t unpack_id;
	LIST_HEAD(, image_claim) claims;
	LIST_HEAD(, image_import) imports;
};

/*
 * Keeps a tree in place while an import finishes. Until one claimant confirms it, a tree that is
 * new, or was removed meanwhile, counts as absent, and it goes with the last claim.
 */
struct image_claim;

/* Whether the tree is on disk, even if it counts as absent. */
bool image_store_holds(const struct image_store *store, const char *digest);

/* Moves `name` out of `staging_fd` to be the tree of `digest`, unless the store holds one. */
struct image_claim *image_store_claim(struct image_store *store, const char *digest, int staging_fd,
				      const char *name, struct error *err);

/* Claims a tree that is there, for a job that reads it. Release it without confirming. */
struct image_claim *image_store_pin(struct image_store *store, const char *digest,
				    struct error *err);

/* Returns `claim`, which then has to be released once more. */
struct image_claim *image_store_share_claim(struct image_claim *claim);

void image_store_release(struct image_store *store, struct image_claim *claim, bool confirm);
