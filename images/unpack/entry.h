/* Writing one entry of a tar into a tree. */
#pragma once

#include "images/unpack/path.h"
#include "images/unpack/tar.h"
#include "images/unpack/tree.h"
#include "images/unpack/warnings.h"

/* What the entries of one archive share. */
struct entry_writer {
	struct tar *tar;
	struct tree tree;
	struct warnings warnings;
	struct path_set skipped;

	bool is_layer;           /* so whiteouts count */
	bool has_lower;          /* there is something for them to hide */
	struct path_set touched; /* if so, what this layer has written: see whiteout.h */
};

/* Whatever has the entry's name is replaced, unless both are directories. */
MUST_CHECK int entry_write(struct entry_writer *writer, struct archive_entry *header,
			   struct error *err);

void entry_writer_release(struct entry_writer *writer);
