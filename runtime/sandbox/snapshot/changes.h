/* Finds what a session has changed, and adds it to a layer. */
#pragma once

#include "runtime/sandbox/snapshot/layer.h"

/* All in which the session's root differs from its image. */
MUST_CHECK int changes_add_root(struct layer *layer, int root_fd, int image_fd, struct error *err);

/* All of `path`, which is one of scratch_tree_folders, unless a mount covers it. */
MUST_CHECK int changes_add_scratch(struct layer *layer, int root_fd, const char *path,
				   struct error *err);
