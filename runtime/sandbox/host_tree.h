/*
 * A host path on its way into a session: a detached copy of its mounts, on which the files of the
 * path's owner belong to the session's root and all others to nobody.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "runtime/policy/environment.h"

struct host_tree {
	int fd;
	struct stat status; /* as the host sees it */
};

struct host_tree_options {
	const struct environment *environment;
	int proc_fd;
	uid_t first_id;
	const char *state_path; /* resolved; no mount may show any of it */
};

MUST_CHECK int host_tree_open(struct host_tree *tree, const struct host_mount *mount,
			      const struct host_tree_options *options, struct error *err);

/* Whether the session's files there will be the host's root's, so must never be setuid. */
bool host_tree_writes_as_root(const struct host_tree *tree, const struct host_mount *mount);

/* Mounts it at its target. The working directory is the scratch filesystem. */
MUST_CHECK int host_tree_attach(const struct host_tree *tree, const struct host_mount *mount,
				int root_fd, struct error *err);
