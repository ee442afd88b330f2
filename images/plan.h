/*
 * The images in an archive, as session-unpack describes them to the manager and to its own later
 * jobs. It is JSON in a file, {"images": [IMAGE...]}, where an image has
 *
 *   digest     of its configuration, which docker calls its id
 *   platform   see platform.h
 *   names      the archive's tags
 *   config     see config.h
 *   layers     the digest of each, uncompressed, from the lowest
 *   blobs      for each layer, {path} in the archive, and if it states them {digest, size}
 *
 * An export's plan is one such image with a name at most, and no blobs.
 */
#pragma once

#include "runtime/base/json.h"

/* Replaces what `fd` holds. */
MUST_CHECK int plan_write(int fd, json_t *images, struct error *err);

/* Returns the images. The writer is not trusted: all but `blobs` is checked for form and size. */
json_t *plan_read(int fd, struct error *err);
