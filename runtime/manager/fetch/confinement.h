/* What session-fetch gives up before it speaks to a server. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/* Joins the network of `session_fd`, a pidfd, which it closes. There is no way back. */
MUST_CHECK int confinement_enter(int session_fd, uid_t id, struct error *err);
