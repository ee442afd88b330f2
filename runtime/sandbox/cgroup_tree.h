/* The cgroup under which one manager makes its sessions', and what this host lets it enforce. */
#pragma once

#include "runtime/sandbox/cgroup.h"

/* Starts zeroed. */
struct cgroup_tree {
	struct cgroup top;
	struct error why_not[CGROUP_JOB_COUNT]; /* for each job that has no folder */
	char *left_behind; /* on v2, the cgroup that the manager moved out of */
};

/*
 * Makes `name` beneath our own cgroups, or beneath `parent`, a path as in /proc/self/cgroup. On v2
 * it may move this process. Fails only if `parent` is given and cannot hold the limits.
 */
MUST_CHECK int cgroup_tree_open(struct cgroup_tree *tree, const char *parent, const char *name,
				struct error *err);

/* Removes what no session still uses. */
void cgroup_tree_close(struct cgroup_tree *tree);

/* A limit that cannot be enforced is an error if it was asked for, and else joins `warnings`. */
MUST_CHECK int cgroup_tree_check_limits(const struct cgroup_tree *tree, const struct limits *limits,
					json_t *warnings, struct error *err);
