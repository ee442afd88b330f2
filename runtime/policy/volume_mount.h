/* The named volumes that a session sees: the `volumes` key of an environment. */
#pragma once

#include <stdint.h>

#include "runtime/policy/host_mount.h"

#define ENVIRONMENT_MAX_VOLUMES 16

struct volume_mount {
	const char *name;     /* as field_name() reads it */
	const char *target;   /* as a host_mount's */
	uint64_t size;        /* bytes; 0 if none was given */
	enum mount_mode mode; /* MOUNT_RW, the default, or MOUNT_RO */
};

/* Names, which are borrowed from `list`, all differ. No target is at or below another. */
struct volume_mount *volume_mounts_parse(json_t *list, struct error *err);
void volume_mounts_free(struct volume_mount *volumes, size_t count);

/* Refuses a `target` that is at, above or below a volume's. */
MUST_CHECK int volume_mounts_check_apart(const struct volume_mount *volumes, size_t count,
					 const char *target, struct error *err);

json_t *volume_mounts_describe(const struct volume_mount *volumes, size_t count);

/* Whether one of `volumes` has the name and target of `wanted`, and permits at least as much. */
bool volume_mounts_cover(const struct volume_mount *volumes, size_t count,
			 const struct volume_mount *wanted);
