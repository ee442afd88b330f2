/* An entry's owner, mode, time and extended attributes, as far as an image keeps them. */
#pragma once

#include <archive_entry.h>

#include "images/unpack/warnings.h"
#include "runtime/base/cleanup.h"

/* For a file or directory. `path` is for warnings. These set errno. */
MUST_CHECK int metadata_apply(int fd, struct archive_entry *header, const char *path,
			      struct warnings *warnings);

/* For a link or FIFO. */
MUST_CHECK int metadata_apply_at(int dir_fd, const char *name, struct archive_entry *header,
				 const char *path, struct warnings *warnings);

/* For a directory that a later entry describes anew. */
void metadata_clear_attributes(int fd);

/* The reverse of metadata_apply(), for the attributes. Returns how many there are. */
MUST_CHECK int metadata_read_attributes(int fd, struct archive_entry *header);
