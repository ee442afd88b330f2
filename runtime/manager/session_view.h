/* Admitting a session that sees the host's files. */
#pragma once

#include "runtime/manager/session_state.h"

/*
 * It acts as the manager's own user, so only that user may ask for it. Limits that were not asked
 * for become as wide as the host.
 */
MUST_CHECK int session_view_admit(struct session *session, struct error *err);
