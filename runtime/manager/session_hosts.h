/* Changing the hosts that a running session may reach. */
#pragma once

#include "runtime/manager/session.h"

/*
 * `hosts` is a list of entries. The change is recorded before it is made, and is in force after
 * session_hosts_settle(). Each returns {network, unchanged}.
 */
json_t *session_hosts_allow(struct session *session, const struct caller *caller, json_t *hosts,
			    struct error *err);
json_t *session_hosts_revoke(struct session *session, const struct caller *caller, json_t *hosts,
			     struct error *err);

struct mock_request {
	const char *host;
	int64_t port;
};

/* Allows the host and leads it to the mock in one step, so that the real one is never open. */
json_t *session_hosts_mock(struct session *session, const struct caller *caller,
			   const struct mock_request *mock, struct error *err);

/* `lists` is {allow, deny}: see live_change_replace(). */
json_t *session_hosts_replace(struct session *session, const struct caller *caller, json_t *lists,
			      struct error *err);

/* For an approval that lasts for the session. It decides the request, as `allow` would. */
json_t *session_hosts_approve(struct session *session, const struct caller *caller, json_t *hosts,
			      struct error *err);

/* Whether `caller` may let the session reach `host` once. ERROR_FORBIDDEN if not. */
MUST_CHECK int session_hosts_check_approval(struct session *session, const struct caller *caller,
					    const char *host, uint16_t port, struct error *err);

/* Refuses a new session of a tenant whose lists are too long. */
MUST_CHECK int session_hosts_check_size(const struct session *session, struct error *err);

/* Calls `done` once, from the event loop, when the gateway has caught up. On failure it never does.
 */
MUST_CHECK int session_hosts_settle(struct manager *manager, void (*done)(void *context),
				    void *context);
