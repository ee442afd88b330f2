/*
 * Requests for a person's decision on a connection to an unlisted host. They are kept in memory
 * only, since the connections that wait for them end with the manager.
 */
#pragma once

#include "netns/network.h"
#include "runtime/manager/page.h"
#include "runtime/manager/session.h"

enum approval_decision {
	APPROVAL_ONCE,
	APPROVAL_SESSION,
	APPROVAL_DENIED,
	APPROVAL_TIMED_OUT,
	APPROVAL_WITHDRAWN,
};

/* The session's connection waits. Joins the request for that host and port, if there is one. */
void approval_request(struct session *session, const char *host, uint16_t port);

/* Decides the requests that the session's new policy settles, and denies those in `revoked`. */
void approval_review(struct session *session, const struct caller *caller,
		     const struct allowlist *revoked);

void approval_withdraw_all(struct session *session);

/* `reference` is a session's id or a name, or NULL for all that the caller can see. */
json_t *approval_list(struct manager *manager, const struct caller *caller, const char *reference,
		      const struct page *page, struct error *err);

json_t *approval_show(struct manager *manager, const struct caller *caller, const char *id,
		      struct error *err);

/* Returns the request, with `decision`. */
json_t *approval_decide(struct manager *manager, const struct caller *caller, const char *id,
			enum approval_decision decision, struct error *err);
