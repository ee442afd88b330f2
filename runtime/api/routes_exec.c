/* Running commands, and going back to those in the background. */
#include "runtime/api/routes.h"

#include <signal.h>

#include "runtime/api/exec_relay.h"
#include "runtime/base/fields.h"
#include "runtime/manager/exec_background.h"
#include "runtime/manager/session_record.h"

static int serve_exec(struct call *call, struct error *err)
{
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);
	struct exec_relay *relay = session ? exec_relay_new(call, err) : NULL;

	if (!relay || exec_relay_prepare(relay, call->body, err) < 0)
		return -1;
	exec_relay_launch(relay, session);
	return 0;
}

static int serve_run(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "session", field_object, 0 },
		{ "exec", field_object, sizeof(json_t *) },
		{ 0 },
	};
	json_t *parts[2] = { 0 };

	if (fields_read(call->body, fields, parts, err) < 0)
		return -1;
	if (!parts[0])
		return error_set(err, ERROR_INVALID, "expected \"session\", and perhaps \"exec\"");

	AUTO_JSON json_t *nothing = json_object();
	struct exec_relay *relay = exec_relay_new(call, err);
	if (!relay)
		return -1;
	relay->owns_session = true;
	if (exec_relay_prepare(relay, parts[1] ? parts[1] : nothing, err) < 0)
		return error_prefix(err, "exec");

	struct session_request request = { .document = parts[0],
					   .transient = !relay->request.background };
	struct idempotency idempotency;
	char id[IDENTIFIER_SIZE];
	int repeat = call_find_repeat(call, &idempotency, &request, id, err);

	if (repeat > 0) {
		error_set(err, ERROR_CONFLICT, "this request has been run already, as session %s",
			  id);
		return error_remedy(err, "its output is not kept; its events have the exit code");
	}

	struct session *session =
		repeat < 0 ? NULL : session_create(call->manager, &call->caller, &request, err);
	if (!session)
		return -1;
	relay->request.ends_session = true;
	exec_relay_launch(relay, session);
	return 0;
}

static json_t *answer_exec_list(struct call *call, struct error *err)
{
	AUTO_JSON json_t *found =
		session_record_find(call->manager, &call->caller, call->operands[0], err);

	if (!found)
		return NULL;
	return exec_background_list(call->manager, json_text(found, "id", ""), &call->page, err);
}

static json_t *find_record(struct call *call, struct error *err)
{
	AUTO_JSON json_t *found =
		session_record_find(call->manager, &call->caller, call->operands[0], err);

	if (!found)
		return NULL;
	return exec_background_show(call->manager, json_text(found, "id", ""), call->operands[1],
				    err);
}

static int read_encoding(const struct call *call, bool *base64, struct error *err)
{
	const char *encoding = call_query(call, "encoding");

	*base64 = encoding && strcasecmp(encoding, "base64") == 0;
	if (encoding && !*base64 && strcasecmp(encoding, "utf8") != 0)
		return error_set(err, ERROR_INVALID, "encoding: expected utf8 or base64");
	return 0;
}

static int serve_exec_show(struct call *call, struct error *err)
{
	AUTO_JSON json_t *record = find_record(call, err);
	struct exec_relay *relay = record ? exec_relay_new(call, err) : NULL;
	bool wait = false;

	if (!relay || call_query_flag(call, "wait", &wait, err) < 0 ||
	    read_encoding(call, &relay->reply.base64, err) < 0)
		return -1;
	if (relay->style == &exec_style_buffered && !wait) {
		http_reply_json(call->http, 200, record);
		return 0;
	}

	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);
	struct exec *exec = session ? exec_find(session, call->operands[1]) : NULL;
	if (exec)
		return exec_relay_attach(relay, session, exec, err);

	/* Its output is no longer held. */
	json_t *result = json_object_get(record, "result");
	if (!json_is_object(result))
		return error_set(err, ERROR_INTERNAL, "the command's result was not recorded");
	relay->reply.truncated = true;
	relay->style->finish(&relay->reply, result, NULL);
	return 0;
}

/* A number, or a name with or without "SIG". */
static int read_signal(json_t *value, void *member, struct error *err)
{
	const char *name = json_string_value(value);

	if (!name)
		return field_count(value, member, err);
	if (strncasecmp(name, "SIG", 3) == 0)
		name += 3;
	for (int number = 1; number < SIGRTMIN; number++) {
		if (sigabbrev_np(number) && strcasecmp(sigabbrev_np(number), name) == 0) {
			*(uint64_t *)member = number;
			return 0;
		}
	}
	error_set(err, ERROR_INVALID, "there is no signal \"%s\"", json_string_value(value));
	return error_remedy(err, "give a number, or a name such as TERM");
}

static json_t *answer_exec_signal(struct call *call, struct error *err)
{
	static const struct field fields[] = { { "signal", read_signal, 0 }, { 0 } };
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);
	uint64_t number = SIGTERM;

	if (!session || fields_read(call->body, fields, &number, err) < 0 ||
	    exec_send_signal(session, &call->caller, call->operands[1], number, err) < 0)
		return NULL;
	return json_built(
		json_pack("{ss sI}", "id", call->operands[1], "signal", (json_int_t)number), err);
}

const struct route routes_exec[] = {
	{ "POST", "/v1/sessions/*/exec", AUTHORITY_USE, BODY_JSON, .serve = serve_exec },
	{ "GET", "/v1/sessions/*/execs", AUTHORITY_USE, .query = PAGED,
	  .answer = answer_exec_list },
	{ "GET", "/v1/sessions/*/execs/*", AUTHORITY_USE, .query = "wait encoding",
	  .serve = serve_exec_show },
	{ "POST", "/v1/sessions/*/execs/*/signal", AUTHORITY_USE, BODY_JSON,
	  .answer = answer_exec_signal },
	{ "POST", "/v1/run", AUTHORITY_TENANT, BODY_JSON, .serve = serve_run },
	{ 0 },
};
