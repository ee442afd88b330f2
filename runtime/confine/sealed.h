/* Confinement for a process that works only on the descriptors that it has or is sent. */
#pragma once

#include <sys/types.h>

#include "runtime/confine/syscall_filter.h"

/*
 * Becomes user `id` in an empty root and an empty network, tied to its parent, under `policy`.
 * Sockets that it holds stay on their own networks. There is no way back.
 */
MUST_CHECK int sealed_enter(uid_t id, const struct syscall_policy *policy, struct error *err);
