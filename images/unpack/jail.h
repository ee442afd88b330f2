/* Confines the process that is about to parse an archive. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/*
 * Makes `directory_fd`, which it closes, all that this process can see. The process becomes host
 * id `first_id`, while the files that it makes are owned on disk by ids 0 to 65535. After a
 * failure the caller may only report it and exit.
 */
MUST_CHECK int jail_enter(int directory_fd, uid_t first_id, struct error *err);
