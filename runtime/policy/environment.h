/*
 * The settings of a session. Flags, files and the API all become one JSON document, and this is
 * its only validator.
 */
#pragma once

#include <stdbool.h>

#include "runtime/base/fields.h"
#include "runtime/policy/allowlist.h"
#include "runtime/policy/host_mount.h"
#include "runtime/policy/limits.h"
#include "runtime/policy/named_values.h"

enum rootfs_mode {
	ROOTFS_READ_ONLY,
	ROOTFS_EPHEMERAL
};

/* Defaults are filled in. Strings and JSON values are borrowed from `document`. */
struct environment {
	json_t *document;
	const char *name;  /* or NULL */
	json_t *labels;    /* an object of strings, or NULL */
	const char *image; /* or NULL */
	struct allowlist *network;
	enum rootfs_mode rootfs;
	uint64_t scratch;          /* bytes; leaves room below the memory limit */
	struct host_mount *mounts; /* parents before their children */
	size_t mount_count;
	json_t *env; /* an object of strings, or NULL */
	struct limits limits;
};

/* Keeps a reference to `document`. */
struct environment *environment_parse(json_t *document, struct error *err);
void environment_free(struct environment *environment);

/*
 * The settings in force, for `inspect`: network {allow, deny, unlisted}, rootfs, scratch, mounts,
 * limits {memory, cpus, pids}, and env as a list of names. It never holds a variable's value.
 */
json_t *environment_describe(const struct environment *environment);
