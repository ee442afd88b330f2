/* What this host gives sessions, what it lacks, and the remedy: {checks: [...]}. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/manager/manager.h"

json_t *doctor_examine(struct manager *manager);

/* The same, for a manager that would run in `root`. */
json_t *doctor_examine_idle(const char *root, const struct config *config);
