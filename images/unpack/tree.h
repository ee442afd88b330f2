/*
 * The directories of the tree being built. Links on the way to one are followed as a session
 * would follow them, so none leads out. These set errno.
 */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

#include "runtime/base/cleanup.h"

/* Start with `current_fd` at -1. */
struct tree {
	int root_fd;
	uint64_t parents_made;

	/* Archives list a directory's entries together, so the last one entered stays open. */
	int current_fd;
	char current_path[PATH_MAX]; /* through no link */
	struct timespec current_mtime;
};

/* Returns the directory `path`, borrowed until the next call. Missing ones are made, as 0755. */
MUST_CHECK int tree_enter(struct tree *tree, const char *path);

/* The same, but makes nothing. */
MUST_CHECK int tree_enter_existing(struct tree *tree, const char *path);

/* Closes the entered directory, and gives it back the time that it had. */
void tree_leave(struct tree *tree);

/* Opens the existing directory `path`. */
MUST_CHECK int tree_open(const struct tree *tree, const char *path);
