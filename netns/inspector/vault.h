/* The tenant's secrets, as far as the manager has sent them. They are only ever in memory. */
#pragma once

#include "netns/inspector/protocol.h"

/* Adds, replaces or removes one. Even on failure the old value is gone. */
MUST_CHECK int vault_put(const struct inspector_secret *secret);

/* The value of `name`, if `destination` is one of its hosts. Valid until the next vault_put(). */
const char *vault_value(const char *name, const struct host_pattern *destination);
