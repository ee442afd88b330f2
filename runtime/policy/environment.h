/*
 * The settings of a session. Flags, files and the API all become one JSON document, and this is
 * its only validator.
 */
#pragma once

#include <stdbool.h>

#include "runtime/base/fields.h"
#include "runtime/policy/allowlist.h"
#include "runtime/policy/budget.h"
#include "runtime/policy/host_mount.h"
#include "runtime/policy/host_view.h"
#include "runtime/policy/limits.h"
#include "runtime/policy/named_values.h"
#include "runtime/policy/recipe.h"
#include "runtime/policy/request_rule.h"
#include "runtime/policy/volume_mount.h"

enum rootfs_mode {
	ROOTFS_READ_ONLY,
	ROOTFS_EPHEMERAL
};

/* Each is narrower than the one before. */
enum exec_mode {
	EXEC_ANY,
	EXEC_ONCE, /* only the first command, which can start no other */
	EXEC_NEVER,
};

/* Defaults are filled in. Strings and JSON values are borrowed from `document`. */
struct environment {
	json_t *document;
	const char *name;           /* or NULL */
	const char *description;    /* or NULL */
	json_t *labels;             /* an object of strings, or NULL */
	const char *image;          /* or NULL */
	struct host_view host_view; /* in place of an image */
	struct allowlist *network;
	struct request_rules request_rules; /* those of allow entries too */
	json_t *secrets;                    /* its own list of names, or NULL */
	enum rootfs_mode rootfs;
	uint64_t scratch;          /* bytes; leaves room below the memory limit */
	struct host_mount *mounts; /* parents before their children */
	size_t mount_count;
	json_t *env; /* an object of strings, or NULL */
	struct limits limits;
	int64_t ttl_ms, idle_timeout_ms; /* 0: none */
	struct volume_mount *volumes;    /* none is at, above or below a mount or another volume */
	size_t volume_count;
	enum exec_mode exec;
	struct budget budget;
	struct recipe recipe;
	bool locked; /* a caller may narrow these settings, and never widen them */
};

/* Keeps a reference to `document`. */
struct environment *environment_parse(json_t *document, struct error *err);
void environment_free(struct environment *environment);

#define AUTO_ENVIRONMENT CLEANUP(environment_release)

static inline void environment_release(struct environment **environment)
{
	environment_free(*environment);
}

/*
 * The settings in force, for `inspect`: network, rootfs, scratch, mounts, volumes, limits, ttl and
 * idle_timeout (seconds, or null), locked, exec, budget, request_rules, secrets, and env as a list
 * of names; and packages, setup and build if they ask for anything. It never holds a variable's
 * value. Without `env`, it parses back to the same settings.
 */
json_t *environment_describe(const struct environment *environment);

/* The whole document, variables' values too, in one spelling however it was written. */
json_t *environment_canonical(const struct environment *environment);
