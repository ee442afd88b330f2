/* docker's credential helpers: the programs docker-credential-NAME on the PATH. */
#pragma once

#include "runtime/base/json.h"

/* Returns the `credentials` of a pull from `registry`, or JSON's null if the helper has none. */
json_t *docker_helper_ask(const char *name, const char *registry, struct error *err);
