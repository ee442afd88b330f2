/*
 * Unpacked root filesystems, one directory per digest, under a directory that only the manager
 * can enter. A tree is there whole or not at all, and never changes. Names and owners are the
 * manager's business. Nothing here waits for a disk-sized job.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "runtime/base/error.h"

/* "sha256:" and 64 digits. A tree's name has that form too, and the import chooses it. */
#define IMAGE_DIGEST_SIZE 72

struct event_base;
struct image_store;

/*
 * Opens or makes the store under the state directory, and clears what interrupted imports left.
 * session-unpack runs within the ID_RANGE_SIZE host ids from `unpack_id`.
 */
struct image_store *image_store_open(struct event_base *base, int root_fd, uid_t unpack_id,
				     struct error *err);

/* Imports must have ended or been cancelled. Waits for removals that are under way. */
void image_store_close(struct image_store *store);

/* Returns the tree's directory. Owners on disk are the image's own ids, 0 to 65535. */
MUST_CHECK int image_store_open_tree(struct image_store *store, const char *digest,
				     struct error *err);

/* The tree is gone at once; its files are deleted in the background. An absent one is no error. */
MUST_CHECK int image_store_remove(struct image_store *store, const char *digest, struct error *err);

/* Removes every tree that `keep` does not want. */
void image_store_sweep(struct image_store *store, bool (*keep)(void *context, const char *digest),
		       void *context);
