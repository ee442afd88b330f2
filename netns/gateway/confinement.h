/* What the gateway gives up before it reads a session's first byte. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/* Becomes user and group `id`, with no capability. It affects one thread: start others later. */
MUST_CHECK int confinement_become_user(uid_t id, struct error *err);

/* Puts every thread under a seccomp allow list. */
MUST_CHECK int confinement_filter_calls(struct error *err);
