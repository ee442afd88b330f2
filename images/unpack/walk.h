/* Visiting all of a tree that nothing else is changing, in the order of its names. */
#pragma once

#include <archive_entry.h>
#include <sys/stat.h>

#include "runtime/base/error.h"

/* The root's path is "" and its name ".". */
struct walk_entry {
	int dir_fd;
	const char *name, *path;
	struct stat info;
};

typedef int walk_visitor(void *context, const struct walk_entry *entry, struct error *err);

/* A directory comes before its contents, and keeps its time if the visitor replaces them. */
MUST_CHECK int walk_tree(int root_fd, walk_visitor *visit, void *context, struct error *err);

/* Opens a file or directory, for reading. Sets errno. */
MUST_CHECK int walk_open(const struct walk_entry *entry);

/* Describes the entry as an archive would. */
struct archive_entry *walk_describe(const struct walk_entry *entry, struct error *err);

#define AUTO_HEADER CLEANUP(walk_release_header)

static inline void walk_release_header(struct archive_entry **header)
{
	archive_entry_free(*header);
}
