/*
 * The settings of a session. Flags, files and the API all become one JSON document, and this is
 * its only validator.
 */
#pragma once

#include <stdbool.h>

#include "runtime/base/fields.h"
#include "runtime/policy/allowlist.h"

#define ENVIRONMENT_MAX_MOUNTS 64

enum rootfs_mode {
	ROOTFS_READ_ONLY,
	ROOTFS_EPHEMERAL
};
enum mount_mode {
	MOUNT_RO,
	MOUNT_RW,
	MOUNT_COW
};

struct host_mount {
	const char *source; /* absolute */
	const char *target; /* absolute, with no ".", ".." or empty component; not "/" */
	enum mount_mode mode;
};

/* A limit that was asked for must be enforced; a default one may become a warning. */
struct limit {
	uint64_t value;
	bool asked;
};

struct limits {
	struct limit memory;    /* bytes */
	struct limit millicpus; /* 0: a fair share, with no ceiling */
	struct limit pids;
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

/* json_t *: an object of valid variable names and string values. */
field_reader field_variables;

/* const char *: the name of a session or other stored object, [A-Za-z0-9][A-Za-z0-9._-]{0,62}. */
field_reader field_name;
