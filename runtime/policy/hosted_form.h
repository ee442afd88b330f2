/* The hosted agents' form of an environment: {name, description, metadata, config}. */
#pragma once

#include "runtime/base/json.h"

/*
 * Returns `document` in our form. Keys of ours may stand beside `config`, which has no place for an
 * image or limits; they are left for environment_parse() to check.
 */
json_t *hosted_form_convert(json_t *document, struct error *err);
