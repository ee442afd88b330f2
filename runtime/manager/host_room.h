/* How many sessions this host's limits leave room for. The manager raises none of them. */
#pragma once

#include "runtime/sandbox/cgroup_tree.h"

/* The tightest limit. Other programs draw on some of them too, so fewer may fit. */
struct host_room {
	uint64_t sessions;
	const char *limit; /* its name, for people */
	uint64_t value;
};

/* `cgroups` may be NULL. */
struct host_room host_room_measure(const struct cgroup_tree *cgroups);
