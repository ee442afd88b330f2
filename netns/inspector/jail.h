#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/* Becomes user `id`, with no files, no network and only the system calls that relaying needs. */
MUST_CHECK int inspector_jail_enter(uid_t id, struct error *err);
