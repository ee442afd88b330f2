/* One registry's credentials, from docker's config.json. Nothing here quotes a secret. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/policy/image_reference.h"

#define DOCKER_CONFIG_MAX_BYTES ((size_t)4 << 20)

/*
 * Returns the `credentials` of a pull of `reference`, or JSON's null if there are none. It reads
 * $DOCKER_CONFIG/config.json or else ~/.docker/config.json, and runs the helper that it names.
 */
json_t *docker_config_credentials(const struct image_reference *reference, struct error *err);

/* The same from the file's bytes. If a helper keeps them, it returns its name, as a string. */
json_t *docker_config_find(const char *bytes, size_t length,
			   const struct image_reference *reference, struct error *err);
