#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/* Becomes user `id` in an empty root, under seccomp. There is no way back. */
MUST_CHECK int confinement_enter(uid_t id, struct error *err);
