/* Making, listing, extending, pausing and destroying sessions. */
#include "runtime/api/routes.h"

#include "runtime/api/node_pages.h"
#include "runtime/base/text.h"
#include "runtime/manager/session_budget.h"
#include "runtime/manager/session_lifetime.h"
#include "runtime/manager/session_list.h"
#include "runtime/manager/session_record.h"

struct wait {
	struct call *call;
	struct session_watch watch;
	bool has_key; /* so its client can come back for it */
	bool brief;
};

static json_t *show_created(const struct wait *wait, const char *id, struct error *err)
{
	const struct call *call = wait->call;

	return wait->brief ? session_record_brief(call->manager, id, err)
			   : session_record_show(call->manager, &call->caller, id, err);
}

static void on_created(void *context)
{
	struct wait *wait = context;
	struct call *call = wait->call;
	struct session *session = wait->watch.session;
	enum session_phase phase = session_phase(session);
	json_t *record = NULL;
	struct error err;

	if (phase == SESSION_STARTING || phase == SESSION_ENDING)
		return;
	if (session_check_alive(session, &err) == 0)
		record = show_created(wait, session_id(session), &err);
	if (!record && !wait->has_key)
		session_end(session, &call->caller, END_FAILED);
	call_reply(call, 201, record, &err);
	session_unwatch(&wait->watch);
}

static void stop_waiting(void *context)
{
	struct wait *wait = context;

	session_unwatch(&wait->watch);
}

/* Nobody would learn its id, and so nobody would destroy it. */
static void abandon_creation(void *context)
{
	struct wait *wait = context;

	if (wait->watch.session && !wait->has_key)
		session_end(wait->watch.session, &wait->call->caller, END_CLIENT_GONE);
	stop_waiting(wait);
}

static int serve_session_create(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = abandon_creation };
	struct wait *wait = call_defer(call, &hooks, sizeof(*wait), err);
	struct session_request request = { .document = call->body };
	struct idempotency idempotency;
	char id[IDENTIFIER_SIZE];
	int repeat = wait ? call_find_repeat(call, &idempotency, &request, id, err) : -1;

	if (repeat < 0 || call_query_flag(call, "brief", &wait->brief, err) < 0)
		return -1;
	wait->call = call;

	struct session *session =
		repeat ? session_by_id(call->manager, id)
		       : session_create(call->manager, &call->caller, &request, err);
	if (repeat)
		http_add_header(call->http, "Idempotent-Replayed", "true");
	if (repeat && (!session || session_phase(session) != SESSION_STARTING)) {
		call_reply(call, 201, show_created(wait, id, err), err);
		return 0;
	}
	if (!session)
		return -1;
	wait->has_key = request.idempotency;
	session_watch(&wait->watch, session, on_created, wait);
	return 0;
}

static void reply_ended(struct call *call, const char *reference, bool already)
{
	struct error err;
	json_t *record = session_record_show(call->manager, &call->caller, reference, &err);

	json_object_set_new(record, "already_ended", json_boolean(already));
	call_reply(call, 200, record, &err);
}

static void on_destroyed(void *context)
{
	struct wait *wait = context;

	if (session_phase(wait->watch.session) != SESSION_ENDED)
		return;
	reply_ended(wait->call, session_id(wait->watch.session), false);
	session_unwatch(&wait->watch);
}

static int serve_session_destroy(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = stop_waiting };
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	if (!session && err->code == ERROR_SESSION_ENDED) {
		reply_ended(call, call->operands[0], true);
		return 0;
	}

	struct wait *wait = session ? call_defer(call, &hooks, sizeof(*wait), err) : NULL;
	if (!wait)
		return -1;
	wait->call = call;
	session_watch(&wait->watch, session, on_destroyed, wait);
	session_end(session, &call->caller, END_DESTROYED);
	return 0;
}

static json_t *answer_session_show(struct call *call, struct error *err)
{
	return session_record_show(call->manager, &call->caller, call->operands[0], err);
}

static int read_label_filters(const struct call *call, json_t *labels, struct error *err)
{
	AUTO_JSON json_t *seen = json_object();
	json_t *filter;
	size_t i;

	json_array_foreach(json_object_get(call->target.query, "label"), i, filter) {
		const char *text = json_string_value(filter);
		int key_length = strcspn(text, "=");

		if (key_length == 0 || !text_is_utf8(text, strlen(text)))
			return error_set(err, ERROR_INVALID,
					 "label: expected KEY=VALUE or KEY, not \"%s\"", text);
		if (json_object_get(seen, text))
			continue;
		if (json_array_size(labels) == LABELS_MAX)
			return error_set(err, ERROR_INVALID, "label: give at most %d filters",
					 LABELS_MAX);

		/* A filter that is dropped would match, and so perhaps destroy, too much. */
		if (json_object_set_new(seen, text, json_true()) ||
		    json_array_append_new(
			    labels, json_pack("[s# s?]", text, key_length,
					      text[key_length] ? text + key_length + 1 : NULL)))
			return error_sys(err, "cannot hold the filters");
	}
	return 0;
}

static json_t *list_here(struct call *call, const struct page *page, struct error *err)
{
	AUTO_JSON json_t *labels = json_array();
	struct session_filter filter = { .labels = labels, .tenant = call_query(call, "tenant") };

	if (read_label_filters(call, labels, err) < 0 ||
	    call_query_flag(call, "all", &filter.ended_too, err) < 0)
		return NULL;
	return session_list(call->manager, &call->caller, &filter, page, err);
}

static json_t *answer_session_list(struct call *call, struct error *err)
{
	return node_pages_list(call, &call->page, list_here, err);
}

static json_t *answer_session_extend(struct call *call, struct error *err)
{
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	if (!session || session_extend(session, &call->caller, call->body, err) < 0)
		return NULL;
	return answer_session_show(call, err);
}

static json_t *answer_session_charge(struct call *call, struct error *err)
{
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	if (!session || session_charge(session, &call->caller, call->body, err) < 0)
		return NULL;
	return answer_session_show(call, err);
}

static json_t *set_paused(struct call *call, bool paused, struct error *err)
{
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	if (!session || session_pause(session, &call->caller, paused, err) < 0)
		return NULL;
	return answer_session_show(call, err);
}

static json_t *answer_session_pause(struct call *call, struct error *err)
{
	return set_paused(call, true, err);
}

static json_t *answer_session_resume(struct call *call, struct error *err)
{
	return set_paused(call, false, err);
}

const struct route routes_sessions[] = {
	{ "POST", "/v1/sessions", AUTHORITY_TENANT, BODY_JSON, "brief",
	  .serve = serve_session_create },
	{ "GET", "/v1/sessions", AUTHORITY_USE, .query = PAGED " all tenant label*",
	  .answer = answer_session_list },
	{ "GET", "/v1/sessions/*", AUTHORITY_USE, .answer = answer_session_show },
	{ "DELETE", "/v1/sessions/*", AUTHORITY_SESSION, .serve = serve_session_destroy },
	{ "PATCH", "/v1/sessions/*", AUTHORITY_SESSION, BODY_JSON,
	  .answer = answer_session_extend },
	{ "POST", "/v1/sessions/*/charge", AUTHORITY_SESSION, BODY_JSON,
	  .answer = answer_session_charge },
	{ "POST", "/v1/sessions/*/pause", AUTHORITY_SESSION, .answer = answer_session_pause },
	{ "POST", "/v1/sessions/*/resume", AUTHORITY_SESSION, .answer = answer_session_resume },
	{ 0 },
};
