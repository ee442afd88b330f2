/*
 * The files of an unpacked archive of images. A blob is {path}, with {digest} and {size} if the
 * archive states them, and then they are checked.
 */
#pragma once

#include <stdint.h>

#include "images/digest.h"
#include "runtime/base/json.h"

/* Where the images are. */
struct layout {
	int root_fd;
	const char *folder;
	unsigned documents_read;
};

/* From an OCI descriptor. */
json_t *blob_from_descriptor(const struct layout *layout, const json_t *descriptor,
			     struct error *err);

/* From a path in the layout. The name may give the digest away. */
json_t *blob_from_path(const struct layout *layout, const char *path, struct error *err);

/* For a blob that the archive lacks, `err->errnum` is ENOENT. */
MUST_CHECK int blob_open(int root_fd, const json_t *blob, uint64_t max_size, uint64_t *size,
			 struct error *err);

/* Reads the blob through, and goes back to its start. */
MUST_CHECK int blob_verify(int fd, const json_t *blob, struct error *err);

/* Returns the verified document, and its digest unless that is NULL. Fails like blob_open(). */
json_t *blob_read_json(struct layout *layout, const json_t *blob, char digest[IMAGE_DIGEST_SIZE],
		       struct error *err);

/* Fails unless the digests are equal. */
MUST_CHECK int blob_compare(const char *what, const char *actual, const char *stated,
			    struct error *err);
