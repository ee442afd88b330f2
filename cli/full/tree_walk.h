/* Visiting all that one of the caller's folders holds, in the order of the names' bytes. */
#pragma once

#include <fts.h>
#include <stdbool.h>

#include "runtime/base/error.h"

/* `name` is "." for the folder, and starts with "./" for the rest. */
typedef int tree_visitor(void *context, const FTSENT *found, const char *name, struct error *err);

/* Follows no link beneath `folder`. What cannot be read is an error. */
MUST_CHECK int tree_walk(const char *folder, bool one_filesystem, tree_visitor *visit,
			 void *context, struct error *err);
