#include "runtime/manager/approval.h"

#include <inttypes.h>

#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/node.h"
#include "runtime/manager/session_hosts.h"
#include "runtime/manager/session_network.h"
#include "runtime/policy/endpoint.h"

/* Sorts by time as text, and tells a tenant nothing of others' requests. */
#define CURSOR_SIZE (16 + IDENTIFIER_SIZE)

struct approval {
	LIST_ENTRY(approval) entry;
	struct session *session;
	char id[IDENTIFIER_SIZE], cursor[CURSOR_SIZE];
	char host[HOST_NAME_SIZE];
	uint16_t port;
	int64_t requested_at, expires_at;
	struct wakeup expiry;
};

static const struct {
	const char *name;
	enum verdict verdict;
} decisions[] = {
	[APPROVAL_ONCE] = { "once", VERDICT_ALLOWED },
	[APPROVAL_SESSION] = { "session", VERDICT_ALLOWED },
	[APPROVAL_DENIED] = { "denied", VERDICT_NOT_APPROVED },
	[APPROVAL_TIMED_OUT] = { "timed_out", VERDICT_NOT_DECIDED },
	[APPROVAL_WITHDRAWN] = { "withdrawn", VERDICT_NOT_DECIDED },
};

static json_t *event_details(const struct approval *approval, const char *key, json_t *value)
{
	return json_pack("{ss ss si so}", "approval", approval->id, "host", approval->host, "port",
			 approval->port, key, value);
}

static json_t *decided(const struct approval *approval, enum approval_decision decision)
{
	return event_details(approval, "decision", json_string(decisions[decision].name));
}

static void close_request(struct approval *approval, enum approval_decision decision)
{
	network_decide(approval->session->link, approval->host, approval->port,
		       decisions[decision].verdict);
	wakeup_stop(&approval->expiry);
	LIST_REMOVE(approval, entry);
	free(approval);
}

/* For a decision that stands whether or not it can be recorded. */
static void conclude(struct approval *approval, const struct caller *caller,
		     enum approval_decision decision)
{
	events_note(approval->session, caller, "approval.decided", decided(approval, decision));
	close_request(approval, decision);
}

static void on_expiry(void *approval)
{
	conclude(approval, NULL, APPROVAL_TIMED_OUT);
}

static int open_request(struct session *session, const char *host, uint16_t port, struct error *err)
{
	int64_t now = clock_wall_ms(),
		timeout = allowlist_asking(session->environment->network).timeout_ms;
	AUTO_FREE struct approval *approval = malloc(sizeof(*approval));

	if (!approval)
		return -1;
	*approval = (struct approval){
		.session = session, .port = port, .requested_at = now, .expires_at = now + timeout
	};
	text_copy(approval->host, sizeof(approval->host), host);
	if (node_make_id(session->manager, approval->id, err) < 0 ||
	    events_record(
		    session, NULL, "approval.requested",
		    event_details(approval, "expires_at", json_from_time(approval->expires_at)),
		    err) < 0)
		return -1;
	snprintf(approval->cursor, CURSOR_SIZE, "%016" PRIx64 "%s",
		 (uint64_t)now << 16 | (uint16_t)session->last_seq, approval->id);
	wakeup_init(&approval->expiry, session->manager->base, on_expiry, approval);
	wakeup_after(&approval->expiry, timeout);
	LIST_INSERT_HEAD(&session->approvals, approval, entry);
	take_ptr(&approval);
	return 0;
}

/* The gateway knows only the ceiling that the session began with. */
static bool could_be_approved(struct session *session, const char *host, uint16_t port)
{
	const struct caller highest = { .tenant = OPERATOR_TENANT,
					.authority = AUTHORITY_OPERATOR };
	struct error ignored;

	return session_hosts_check_approval(session, &highest, host, port, &ignored) == 0;
}

void approval_request(struct session *session, const char *host, uint16_t port)
{
	const struct approval *each;
	struct error ignored;
	size_t count = 0;

	LIST_FOREACH(each, &session->approvals, entry) {
		if (each->port == port && strcmp(each->host, host) == 0)
			return;
		count++;
	}

	bool has_room =
		count < NETWORK_MAX_REQUESTS && session_network_may_store(session, FLOOD_APPROVALS);
	if (has_room && !could_be_approved(session, host, port))
		network_decide(session->link, host, port, VERDICT_UNLISTED);
	else if (!has_room || open_request(session, host, port, &ignored) < 0)
		network_decide(session->link, host, port, VERDICT_TOO_MANY_REQUESTS);
}

void approval_review(struct session *session, const struct caller *caller,
		     const struct allowlist *revoked)
{
	const struct allowlist *policy = session->environment->network;

	for (struct approval *each, *next = LIST_FIRST(&session->approvals); (each = next);) {
		next = LIST_NEXT(each, entry);
		if (endpoint_verdict(policy, each->host, each->port) == VERDICT_ALLOWED)
			conclude(each, caller, APPROVAL_SESSION);
		else if (revoked &&
			 endpoint_verdict(revoked, each->host, each->port) == VERDICT_DENIED)
			conclude(each, caller, APPROVAL_DENIED);
	}
}

void approval_withdraw_all(struct session *session)
{
	for (struct approval *each, *next = LIST_FIRST(&session->approvals); (each = next);) {
		next = LIST_NEXT(each, entry);
		conclude(each, NULL, APPROVAL_WITHDRAWN);
	}
}

static bool is_visible(const struct session *session, const struct caller *caller)
{
	return (caller_is_operator(caller) ||
		strcmp(caller->tenant, session->creator.tenant) == 0) &&
	       (!*caller->session || strcmp(caller->session, session->id) == 0);
}

static json_t *describe(const struct approval *approval, struct error *err)
{
	const struct session *session = approval->session;

	return json_built(
		json_pack("{ss ss ss? ss ss si so so}", "id", approval->id, "session", session->id,
			  "session_name", *session->name ? session->name : NULL, "tenant",
			  session->creator.tenant, "host", approval->host, "port", approval->port,
			  "requested_at", json_from_time(approval->requested_at), "expires_at",
			  json_from_time(approval->expires_at)),
		err);
}

/* The oldest requests after a page's start, in order: one more than the page holds. */
struct selection {
	const struct approval *items[PAGE_MAX_LIMIT + 1];
	size_t count;
};

static void select_from(struct selection *selection, const struct session *session,
			const struct page *page)
{
	const struct approval *each;

	LIST_FOREACH(each, &session->approvals, entry) {
		size_t at = selection->count;

		if (page->after && strcmp(each->cursor, page->after) <= 0)
			continue;
		for (; at > 0 && strcmp(selection->items[at - 1]->cursor, each->cursor) > 0; at--)
			if (at <= page->limit)
				selection->items[at] = selection->items[at - 1];
		if (at <= page->limit)
			selection->items[at] = each;
		selection->count += selection->count <= page->limit;
	}
}

static json_t *describe_page(const struct selection *selection, const struct page *page,
			     struct error *err)
{
	AUTO_JSON json_t *data = json_array();
	const char *next =
		selection->count > page->limit ? selection->items[page->limit - 1]->cursor : NULL;

	for (size_t i = 0; i < selection->count && i < page->limit; i++)
		if (json_array_append_new(data, describe(selection->items[i], err)) < 0)
			return json_built(NULL, err);
	return json_built(json_pack("{sO ss?}", "data", data, "next_page", next), err);
}

json_t *approval_list(struct manager *manager, const struct caller *caller, const char *reference,
		      const struct page *page, struct error *err)
{
	const struct session *only = reference ? session_find(manager, caller, reference, err)
					       : NULL,
			     *session;
	struct selection selection = { .count = 0 };

	if (reference && !only)
		return NULL;
	TAILQ_FOREACH(session, &manager->sessions, entry)
		if (only ? session == only : is_visible(session, caller))
			select_from(&selection, session, page);

	json_t *list = describe_page(&selection, page, err);
	if (only)
		json_object_set_new(list, "seq", json_integer(only->last_seq));
	return list;
}

static struct approval *find(struct manager *manager, const struct caller *caller, const char *id,
			     struct error *err)
{
	const struct session *session;
	struct approval *each;

	TAILQ_FOREACH(session, &manager->sessions, entry)
		LIST_FOREACH(each, &session->approvals, entry)
			if (strcmp(each->id, id) == 0 && is_visible(session, caller))
				return each;
	if (node_check_id(manager, id, err) < 0)
		return NULL;
	error_set(err, ERROR_NOT_FOUND, "no request \"%.100s\" is waiting", id);
	error_remedy(err,
		     "it may have been decided, or have timed out; see `sessionctl approvals`");
	return NULL;
}

json_t *approval_show(struct manager *manager, const struct caller *caller, const char *id,
		      struct error *err)
{
	const struct approval *approval = find(manager, caller, id, err);

	return approval ? describe(approval, err) : NULL;
}

/* The new entry settles the request: see approval_review(). */
static int approve_for_session(const struct approval *approval, const struct caller *caller,
			       struct error *err)
{
	AUTO_JSON json_t *hosts = json_built(
		json_pack("[o]", json_sprintf("%s:%u", approval->host, approval->port)), err);
	AUTO_JSON json_t *reply =
		hosts ? session_hosts_approve(approval->session, caller, hosts, err) : NULL;

	return reply ? 0 : -1;
}

json_t *approval_decide(struct manager *manager, const struct caller *caller, const char *id,
			enum approval_decision decision, struct error *err)
{
	struct approval *approval = find(manager, caller, id, err);
	AUTO_JSON json_t *reply = approval ? describe(approval, err) : NULL;

	if (!reply)
		return NULL;
	json_object_set_new(reply, "decision", json_string(decisions[decision].name));
	if (decision == APPROVAL_SESSION)
		return approve_for_session(approval, caller, err) < 0 ? NULL : take_ptr(&reply);
	if (decision == APPROVAL_ONCE &&
	    session_hosts_check_approval(approval->session, caller, approval->host, approval->port,
					 err) < 0)
		return NULL;
	if (events_record(approval->session, caller, "approval.decided",
			  decided(approval, decision), err) < 0)
		return NULL;
	close_request(approval, decision);
	return take_ptr(&reply);
}
