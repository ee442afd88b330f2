/* Building a session that has been accepted: its ids, record, cgroup, sandbox and network. */
#pragma once

#include "runtime/manager/session_state.h"

/* The session then becomes running, or fails, in later turns of the loop. */
MUST_CHECK int session_start(struct session *session, struct error *err);
