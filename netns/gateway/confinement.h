/* What the gateway gives up before it reads a session's first byte. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/* Becomes user and group `id`, with no capability, under a seccomp allow list. */
MUST_CHECK int confinement_enter(uid_t id, struct error *err);
