/* Taking a session apart. session_end() itself is declared in session.h. */
#pragma once

#include "runtime/manager/session_state.h"

/* Ends a session that cannot start or go on, keeping the cause for whoever waits for it. */
void session_fail(struct session *session, const struct error *why);

/* From now on, the exit of its init ends the session. */
MUST_CHECK int session_watch_process(struct session *session, struct error *err);

/* One of its commands has finished, which its end may have been waiting for. */
void session_resume_ending(struct session *session);

/* Forgets a session, leaving it and its record for the next manager. */
void session_let_go(struct session *session);
void session_let_go_unrecorded(struct manager *manager);
