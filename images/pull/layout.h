/* Writes an OCI image layout as a tar, in one pass. */
#pragma once

#include <archive.h>
#include <stdint.h>

#include "runtime/base/error.h"

/* Starts with an index that names the one manifest. */
struct archive *layout_begin(int fd, const char *media_type, const char *digest, uint64_t size,
			     struct error *err);

/* `digest` is well-formed. Exactly `size` bytes must follow. */
MUST_CHECK int layout_begin_blob(struct archive *tar, const char *digest, uint64_t size,
				 struct error *err);
MUST_CHECK int layout_write(struct archive *tar, const void *data, size_t length,
			    struct error *err);

/* After a failure it is not called, so that the tar is not whole. */
MUST_CHECK int layout_end(struct archive *tar, struct error *err);
