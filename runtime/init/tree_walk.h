/* A file or tree as an archive's entries, named "." and "./NAME", with parents first. */
#pragma once

#include <archive_entry.h>
#include <stdbool.h>

#include "runtime/base/error.h"

struct tree_visitor {
	/* `fd` has the contents of a regular file, and is otherwise -1. */
	int (*visit)(void *context, struct archive_entry *entry, int fd, struct error *err);
	void *context;
	bool refuses_mounts;
};

/* Follows no link. Leaves out sockets, devices, what /proc holds and what vanishes meanwhile. */
MUST_CHECK int tree_walk(const char *path, const struct tree_visitor *visitor, struct error *err);
