/* The host paths that a session sees: the `mounts` key of an environment. */
#pragma once

#include "runtime/base/fields.h"

#define ENVIRONMENT_MAX_MOUNTS 64

enum mount_mode {
	MOUNT_RO,
	MOUNT_RW,
	MOUNT_COW
};

struct host_mount {
	const char *source; /* absolute */
	const char *target; /* absolute, with no ".", ".." or empty component; not "/" */
	enum mount_mode mode;
	bool offered_rw; /* by the operator, so others may write there whatever `mode` is */
};

/* Returns the mounts in `list`, parents before their children. Sources are borrowed from it. */
struct host_mount *host_mounts_parse(json_t *list, struct error *err);
void host_mounts_free(struct host_mount *mounts, size_t count);

json_t *host_mounts_describe(const struct host_mount *mounts, size_t count);

/* Whether one of `mounts` has the source and target of `wanted`, and permits at least as much. */
bool host_mounts_cover(const struct host_mount *mounts, size_t count,
		       const struct host_mount *wanted);

/* char *, which the caller frees: a place in the session, spelled as a host_mount's target is. */
field_reader field_mount_target;
