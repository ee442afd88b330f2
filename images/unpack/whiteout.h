/*
 * ".wh.NAME" removes NAME, and ".wh..wh..opq" all that is beside it, but only as far as lower
 * layers put it there. A marker may come anywhere in its layer, so the layer's own paths and their
 * parents are remembered and spared.
 */
#pragma once

#include "images/unpack/path.h"
#include "images/unpack/tree.h"

/* Whether any component of a clean path is a marker. */
bool whiteout_in_path(const char *path);

/* Remembers that the layer writes `name` in `parent`, a path through no link. */
MUST_CHECK int whiteout_spare(struct path_set *spared, const char *parent, const char *name,
			      struct error *err);

/* Sets errno. */
MUST_CHECK int whiteout_apply(struct tree *tree, const struct path_set *spared, const char *parent,
			      const char *marker);
