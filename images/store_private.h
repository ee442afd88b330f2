/* The side of the store that imports use. */
#pragma once

#include "images/store.h"
#include "images/workspace.h"

struct image_store {
	struct workspace workspace;
	uid_t unpack_id;
	LIST_HEAD(, image_claim) claims;
};

/*
 * Keeps a tree in place while an import finishes. Until one claimant confirms it, a tree that is
 * new, or was removed meanwhile, counts as absent, and it goes with the last claim.
 */
struct image_claim;

/* Whether the tree is on disk, even if it counts as absent. */
bool image_store_holds(const struct image_store *store, const char *digest);

/* Moves UNPACK_TREE out of `staging_fd` to be the tree of `digest`, unless the store holds one. */
struct image_claim *image_store_claim(struct image_store *store, const char *digest, int staging_fd,
				      struct error *err);

void image_store_release(struct image_store *store, struct image_claim *claim, bool confirm);
