/*
 * User namespaces and idmapped mounts over ranges of host ids. Only real root can choose ids: in a
 * rootless manager (privilege.h) every namespace has the manager's own, so no mount needs mapping.
 */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/* Ids `uid` and `gid` onward, `count` of each, are host ids `host_id` onward. */
struct id_map {
	uid_t uid;
	gid_t gid;
	uid_t host_id;
	unsigned count;
};

/*
 * Returns a new user namespace, owned by `map->host_id` so that per-user quotas are its own.
 * `proc_fd` is a /proc of the caller's pid namespace.
 */
MUST_CHECK int user_namespace_create(int proc_fd, const struct id_map *map, struct error *err);

/* Joins the namespace as its root, with no supplementary group. */
MUST_CHECK int user_namespace_enter(int userns_fd, struct error *err);

/* Makes the detached mount `tree_fd` show each owner on disk as that id of the namespace. */
MUST_CHECK int user_namespace_map_mount(int userns_fd, int tree_fd, struct error *err);
