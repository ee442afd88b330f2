/* A command's words as JSON, whatever bytes they hold. */
#pragma once

#include "runtime/base/json.h"

/* Sets "argv" in `exec`, or "argv_base64" if any of the NULL-ended `words` is not UTF-8. */
MUST_CHECK int arguments_store(json_t *exec, char *const *words, struct error *err);
