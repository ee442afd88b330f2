/* The manager on this machine: where it keeps its state, and running the sessiond beside us. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "runtime/base/json.h"

/* The absolute state directory: `chosen` if not NULL, else SESSIONCTL_ROOT, else the default. */
MUST_CHECK int local_manager_find_root(const char *chosen, char root[PATH_MAX], struct error *err);

/* Returns once a manager answers. sessiond itself settles a race between callers. */
MUST_CHECK int local_manager_start(const char *root, struct error *err);

/* The reply of POST /v1/shutdown, once the manager has exited. It starts one only for remains. */
json_t *local_manager_stop(const char *root, struct error *err);

/* The reply of GET /v1/doctor, without starting a manager. */
json_t *local_manager_doctor(const char *root, struct error *err);

/* With no manager answering: whether one was killed, and left sockets or sessions behind. */
bool local_manager_left_remains(const char *root);
