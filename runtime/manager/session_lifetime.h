/* When a session ends by itself, and pausing it. Deadlines are stored, so they survive a restart.
 */
#pragma once

#include "runtime/manager/session.h"

/* `changes` is {ttl, idle_timeout}. Each counts from now, and 0 removes it. */
MUST_CHECK int session_extend(struct session *session, const struct caller *caller, json_t *changes,
			      struct error *err);

/* Harmless if repeated. While it is paused its TTL runs, and its idle timeout does not. */
MUST_CHECK int session_pause(struct session *session, const struct caller *caller, bool paused,
			     struct error *err);

/* The rest is for the manager's own modules. Times are since the epoch; 0 is never. */
struct lifetime {
	int64_t expires_at, latest_expiry;
	int64_t idle_ms, longest_idle_ms;
	int64_t idle_since;
	size_t users;
	struct wakeup due;
};

/* For a session that has become running, or been taken up. */
void session_lifetime_start(struct session *session);
