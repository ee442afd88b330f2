/*
 * An OCI runtime bundle's config.json, as our own documents. Only the keys in docs/bundles.md are
 * carried over, so nothing in the file can loosen the sandbox. It does no I/O.
 */
#pragma once

#include "runtime/base/json.h"
#include "runtime/base/units.h"

#define BUNDLE_MAX_BYTES MIB
#define BUNDLE_MAX_WARNINGS 64

struct bundle {
	/* As written, with no "..". Open it so that neither it nor a link leaves the bundle. */
	char *root;
	json_t *session;  /* {rootfs, env, limits}: a request that lacks only its image */
	json_t *exec;     /* {argv, cwd, user, terminal}, each only if the file gives it */
	json_t *warnings; /* strings that are safe to print */
};

/* Clear `bundle` whatever the outcome. */
MUST_CHECK int bundle_parse(const char *text, size_t length, struct bundle *bundle,
			    struct error *err);
void bundle_clear(struct bundle *bundle);
