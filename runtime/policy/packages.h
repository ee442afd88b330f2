/* The `packages` key of an environment: what each package manager is asked for, and how. */
#pragma once

#include "runtime/base/fields.h"
#include "runtime/policy/allowlist.h"

#define PACKAGES_MAX 256 /* for each manager */
#define PACKAGE_MAX_BYTES 256

/* json_t *: an object of lists of names, by manager. */
field_reader field_packages;

/* The rest take what field_packages() has read, or NULL. */

/* The lists that are not empty. */
json_t *packages_describe(const json_t *packages);

/* Appends to `steps` an {argv, env} for each command. */
MUST_CHECK int packages_add_steps(const json_t *packages, json_t *steps, struct error *err);

/* Allows the presets of the managers in use. */
MUST_CHECK int packages_allow_mirrors(const json_t *packages, struct allowlist *list,
				      struct error *err);
