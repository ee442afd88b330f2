/* Changing a running session's hosts, and deciding its requests. See docs/approvals.md. */
#include "runtime/api/gateway_wait.h"
#include "runtime/api/routes.h"

#include "runtime/api/node_pages.h"
#include "runtime/base/fields.h"
#include "runtime/manager/approval.h"
#include "runtime/manager/session_hosts.h"
#include "runtime/manager/session_record.h"

static void release_reply(void *context)
{
	json_decref(*(json_t **)context);
}

static void send_reply(struct call *call)
{
	http_reply_json(call->http, 200, *(json_t **)call->state);
}

/* Consumes `body`, and sends it when the gateway has carried the change out. */
static int reply_when_in_force(struct call *call, json_t *body, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = release_reply };
	AUTO_JSON json_t *owned = body;
	json_t **reply = body ? call_defer(call, &hooks, sizeof(json_t *), err) : NULL;

	if (!reply)
		return -1;
	*reply = take_ptr(&owned);
	return gateway_wait_begin(call, send_reply, err);
}

static struct session *read_change(struct call *call, json_t **hosts, struct error *err)
{
	static const struct field fields[] = { { "hosts", field_strings, 0 }, { 0 } };
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	return session && fields_read(call->body, fields, hosts, err) == 0 ? session : NULL;
}

static int serve_allow(struct call *call, struct error *err)
{
	json_t *hosts = NULL;
	struct session *session = read_change(call, &hosts, err);

	return session ? reply_when_in_force(
				 call, session_hosts_allow(session, &call->caller, hosts, err), err)
		       : -1;
}

static int serve_revoke(struct call *call, struct error *err)
{
	json_t *hosts = NULL;
	struct session *session = read_change(call, &hosts, err);

	return session ? reply_when_in_force(
				 call, session_hosts_revoke(session, &call->caller, hosts, err),
				 err)
		       : -1;
}

static int serve_replace(struct call *call, struct error *err)
{
	static const struct field fields[] = { { "allow", field_strings, 0 },
					       { "deny", field_strings, 0 },
					       { 0 } };
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	if (!session || fields_read(call->body, fields, &(json_t *){ NULL }, err) < 0)
		return -1;
	if (!json_object_get(call->body, "allow") || !json_object_get(call->body, "deny"))
		return error_set(err, ERROR_INVALID, "give both allow and deny; either may be []");
	return reply_when_in_force(
		call, session_hosts_replace(session, &call->caller, call->body, err), err);
}

static int read_port(json_t *value, void *member, struct error *err)
{
	if (!json_is_integer(value))
		return error_set(err, ERROR_INVALID, "expected a whole number");
	*(int64_t *)member = json_integer_value(value);
	return 0;
}

static int serve_mock(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "host", field_string, offsetof(struct mock_request, host) },
		{ "port", read_port, offsetof(struct mock_request, port) },
		{ 0 },
	};
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);
	struct mock_request mock = { 0 };

	if (!session || fields_read(call->body, fields, &mock, err) < 0)
		return -1;
	if (!mock.host)
		return error_set(err, ERROR_INVALID,
				 "host: give the name that the mock stands in for");
	return reply_when_in_force(call, session_hosts_mock(session, &call->caller, &mock, err),
				   err);
}

/* The gateway reports a refusal a moment after the session has seen it. */
static int serve_events_sync(struct call *call, struct error *err)
{
	AUTO_JSON json_t *found =
		session_record_find(call->manager, &call->caller, call->operands[0], err);

	return found ? reply_when_in_force(call, json_built(json_object(), err), err) : -1;
}

static json_t *list_approvals_here(struct call *call, const struct page *page, struct error *err)
{
	return approval_list(call->manager, &call->caller, call_query(call, "session"), page, err);
}

static json_t *answer_approval_list(struct call *call, struct error *err)
{
	if (call_query(call, "session"))
		return list_approvals_here(call, &call->page, err);
	return node_pages_list(call, &call->page, list_approvals_here, err);
}

static json_t *answer_approval_show(struct call *call, struct error *err)
{
	return approval_show(call->manager, &call->caller, call->operands[0], err);
}

static int read_scope(json_t *value, void *member, struct error *err)
{
	static const char *const scopes[] = {
		[APPROVAL_ONCE] = "once", [APPROVAL_SESSION] = "session", NULL
	};
	int choice = field_choice(value, scopes, err);

	if (choice < 0)
		return -1;
	*(enum approval_decision *)member = choice;
	return 0;
}

static int decide(struct call *call, enum approval_decision decision, struct error *err)
{
	return reply_when_in_force(
		call,
		approval_decide(call->manager, &call->caller, call->operands[0], decision, err),
		err);
}

static int serve_approve(struct call *call, struct error *err)
{
	static const struct field fields[] = { { "scope", read_scope, 0 }, { 0 } };
	enum approval_decision decision = APPROVAL_ONCE;

	return fields_read(call->body, fields, &decision, err) < 0 ? -1
								   : decide(call, decision, err);
}

static int serve_deny(struct call *call, struct error *err)
{
	return decide(call, APPROVAL_DENIED, err);
}

const struct route routes_network[] = {
	{ "POST", "/v1/sessions/*/allow", AUTHORITY_SESSION, BODY_JSON, .serve = serve_allow },
	{ "POST", "/v1/sessions/*/revoke", AUTHORITY_SESSION, BODY_JSON, .serve = serve_revoke },
	{ "PUT", "/v1/sessions/*/hosts", AUTHORITY_SESSION, BODY_JSON, .serve = serve_replace },
	{ "POST", "/v1/sessions/*/mocks", AUTHORITY_OPERATOR, BODY_JSON, .serve = serve_mock },
	{ "POST", "/v1/sessions/*/events/sync", AUTHORITY_USE, .serve = serve_events_sync },
	{ "GET", "/v1/approvals", AUTHORITY_USE, .query = PAGED " session",
	  .answer = answer_approval_list },
	{ "GET", "/v1/approvals/*", AUTHORITY_USE, .answer = answer_approval_show },
	{ "POST", "/v1/approvals/*/approve", AUTHORITY_SESSION, BODY_JSON, .serve = serve_approve },
	{ "POST", "/v1/approvals/*/deny", AUTHORITY_SESSION, .serve = serve_deny },
	{ 0 },
};
