/*
 * What an image says about the commands that run in it. A config has exactly these members, and no
 * NUL in them:
 *
 *   {"env": ["K=V"], "user": "", "working_dir": "", "entrypoint": [], "cmd": []}
 *
 * `working_dir` is empty or absolute. All of it is the text of whoever made the image.
 */
#pragma once

#include "runtime/base/json.h"

#define IMAGE_CONFIG_MAX_BYTES ((size_t)128 * 1024)

/* From the "config" member of an OCI image's configuration, which may be NULL. */
json_t *image_config_from_oci(const json_t *oci, struct error *err);

json_t *image_config_to_oci(const json_t *config);

MUST_CHECK int image_config_check(const json_t *config, struct error *err);
