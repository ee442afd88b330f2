/* Finding and reading the settings of `wrap`, and making their paths absolute. */
#pragma once

#include "runtime/base/json.h"

/* Returns a session's document. `path` is NULL for the default file, which may be missing. */
json_t *wrap_settings_load(const char *path, const char *home, const char *cwd, struct error *err);
