/* Writes a layer: a pax archive, with OCI whiteouts. Paths are relative, and any bytes. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "runtime/base/error.h"

#define LAYER_WHITEOUT ".wh."

/* Entries below this go to the image's scratch: see images/unpack/protocol.h. */
#define LAYER_SCRATCH ".wh..wh.scratch/"

/* An attribute with a sparse file's path, since libarchive cuts a long one short. */
#define LAYER_PATH_ATTRIBUTE "sessiond.path"

/* Nothing is ever freed, since that would end a failed archive as if it were whole. */
struct layer {
	struct archive *archive;
	struct archive_entry *entry;
	struct archive_entry_linkresolver *links;
	uint64_t bytes;
};

MUST_CHECK int layer_begin(struct layer *layer, int fd, struct error *err);

/* `fd` is open for reading on a file or a folder, and with O_PATH on a link or a FIFO. */
MUST_CHECK int layer_add(struct layer *layer, const char *path, int fd, const struct stat *status,
			 struct error *err);

/* `folder` is "", or ends with a slash. */
MUST_CHECK int layer_add_whiteout(struct layer *layer, const char *folder, const char *name,
				  struct error *err);

MUST_CHECK int layer_end(struct layer *layer, struct error *err);
