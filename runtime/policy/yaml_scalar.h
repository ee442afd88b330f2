/* What a YAML scalar means. settings_file.h gives the rule. */
#pragma once

#include <stdbool.h>
#include <yaml.h>

#include "runtime/base/json.h"

/* With `as_text`, all but null is a string. Returns NULL only for lack of memory. */
json_t *yaml_scalar_value(const yaml_event_t *scalar, bool as_text);
