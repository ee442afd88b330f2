/* What a session is using of the host. A figure that this host does not count is null. */
#pragma once

#include "runtime/manager/session_state.h"

json_t *session_usage(const struct session *session);
