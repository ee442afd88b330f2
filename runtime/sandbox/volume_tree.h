/* A volume on its way into a session: a detached mount, on which stored owners are its own ids. */
#pragma once

#include <limits.h>

#include "runtime/policy/environment.h"

/* In the state directory. The version is that of all the folder holds. */
#define VOLUMES_FOLDER "volumes"
#define VOLUMES_VERSION "v1"

struct volume_source {
	char id[32]; /* its folder's name */
	uint64_t size;
};

/* One for each of an environment's volumes, in their order. */
struct volume_sources {
	struct volume_source items[ENVIRONMENT_MAX_VOLUMES];
};

struct volume_folder {
	char path[PATH_MAX + 64];
};

struct volume_folder volume_tree_folder(const char *state_path, const char *id);

MUST_CHECK int volume_tree_open(const char *state_path, const struct volume_source *source,
				enum mount_mode mode, int userns_fd, struct error *err);

/* The working directory is the scratch filesystem. */
MUST_CHECK int volume_tree_attach(int tree_fd, int root_fd, const char *target, struct error *err);
