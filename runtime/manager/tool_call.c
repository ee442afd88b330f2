#include "runtime/manager/tool_state.h"

#include <string.h>

#include "netns/inspector/protocol.h"
#include "runtime/base/clock.h"
#include "runtime/manager/tool_record.h"

static int start_note(struct tool_call *call, struct error *err)
{
	if (strlen(call->arguments.text) > TOOL_MAX_NOTE)
		return error_set(err, ERROR_TOO_LARGE, "text: a note has at most %d bytes",
				 TOOL_MAX_NOTE);
	tool_call_finish(call, json_built(json_pack("{ss}", "call", call->id), err), err);
	return 0;
}

/* With no program to read its variables, an agent has no other way to learn these. */
static json_t *list_placeholders(const struct session *session)
{
	json_t *placeholders = json_object(), *name;
	char text[PLACEHOLDER_LENGTH + 1];
	size_t i;

	json_array_foreach(session->environment->secrets, i, name)
		json_object_set_new(placeholders, json_string_value(name),
				    json_string(secret_placeholder(text, session->id,
								   json_string_value(name))));
	return placeholders;
}

static int start_ping(struct tool_call *call, struct error *err)
{
	const struct session *session = call->watch.session;
	json_int_t used = session->spending.calls, most = session->environment->budget.calls;
	json_t *result = json_pack("{ss sI so so}", "session", session->id, "calls", used,
				   "calls_left", most ? json_integer(most - used) : json_null(),
				   "secrets", list_placeholders(session));

	tool_call_finish(call, json_built(result, err), err);
	return 0;
}

static const struct field note_fields[] = { { "text", field_string, ARGUMENT(text) }, { 0 } };
static const struct field no_fields[] = { { 0 } };
static const struct tool tool_note = { "note", note_fields, { "text" }, .start = start_note };
static const struct tool tool_ping = { "ping", no_fields, .start = start_ping };

static const struct tool *const tools[] = { &tool_write, &tool_read, &tool_list, &tool_note,
					    &tool_ping,  &tool_exec, &tool_edit, &tool_fetch };

static const struct tool *find_tool(const char *name, struct error *err)
{
	char known[128] = "";

	for (size_t i = 0; i < COUNT_OF(tools); i++) {
		size_t length = strlen(known);

		if (strcmp(tools[i]->name, name) == 0)
			return tools[i];
		snprintf(known + length, sizeof(known) - length, "%s%s", i ? ", " : "",
			 tools[i]->name);
	}
	error_set(err, ERROR_NOT_FOUND, "there is no tool \"%s\"", name);
	error_remedy(err, "use one of %s", known);
	return NULL;
}

static void conclude(struct tool_call *call)
{
	struct session *session = call->watch.session;

	if (!session)
		return;
	wakeup_stop(&call->deadline);
	wakeup_stop(&call->delivering);
	if (call->tool->stop)
		call->tool->stop(call);

	/* Nothing follows session.ended in the log. */
	if (session->state != SESSION_ENDED)
		tool_record_end(call);
	session->running_tools--;
	session_use_end(session);
	session_unwatch(&call->watch);
}

static void deliver(void *context)
{
	struct tool_call *call = context;

	conclude(call);
	call->order.on_done(call->order.context, call->result, &call->failure);
}

void tool_call_finish(struct tool_call *call, json_t *result, const struct error *err)
{
	if (call->finished) {
		json_decref(result);
		return;
	}
	call->finished = true;
	call->result = result;
	if (!result)
		call->failure = *err;
	wakeup_soon(&call->delivering);
}

static void on_deadline(void *context)
{
	struct tool_call *call = context;
	struct session *session = call->watch.session;
	char limit[UNITS_TEXT_SIZE];
	struct error err;

	if (call->finished || session->state >= SESSION_ENDING)
		return;
	units_format_duration(limit, call->timeout_ms);
	if (call->timeout_ms == session->environment->budget.call_time_ms) {
		session_budget_announce(session, &call->caller, BUDGET_CALL_TIME);
		error_set(&err, ERROR_BUDGET,
			  "timed out after %s, the session's budget for one call (call_time)",
			  limit);
	} else {
		error_set(&err, ERROR_UNAVAILABLE, "timed out after %s", limit);
	}
	tool_call_finish(call, NULL, &err);
}

static void on_session_change(void *context)
{
	struct tool_call *call = context;
	struct error err;

	if (session_check_alive(call->watch.session, &err) < 0)
		tool_call_finish(call, NULL, &err);
}

static int read_arguments(struct tool_call *call, struct error *err)
{
	const struct tool *tool = call->tool;

	if (call->order.withheld)
		return error_set(err, ERROR_FORBIDDEN,
				 "the %s tool is not among those offered (--tools)", tool->name);
	if (fields_read(call->order.arguments, tool->fields, &call->arguments, err) < 0)
		return -1;
	for (const char *const *key = tool->required; *key; key++)
		if (json_is_null(json_object_get(call->order.arguments, *key) ?: json_null()))
			return error_set(err, ERROR_INVALID, "\"%s\" is missing", *key);
	return 0;
}

static int check_room(const struct session *session, struct error *err)
{
	if (session->running_tools <= TOOL_MAX_CALLS)
		return 0;
	error_set(err, ERROR_LIMIT, "session %s is already running %d tool calls", session->id,
		  TOOL_MAX_CALLS);
	return error_remedy(err, "wait for one to end");
}

/* A call with wrong arguments is counted too, or an agent could make them without end. */
static int launch(struct tool_call *call, struct error *err)
{
	struct session *session = call->watch.session;
	struct error wrong;
	bool is_valid = read_arguments(call, &wrong) == 0;

	if (session_check_running(session, err) < 0 || check_room(session, err) < 0 ||
	    session_budget_spend_call(session, &call->caller, is_valid && call->tool->runs_program,
				      err) < 0)
		return -1;
	if (!is_valid) {
		*err = wrong;
		return -1;
	}
	if (call->tool->start(call, err) < 0)
		return -1;
	call->timeout_ms = session_budget_timeout(session, call->arguments.timeout_ms);
	if (call->timeout_ms && !call->tool->runs_program)
		wakeup_after(&call->deadline, call->timeout_ms);
	return 0;
}

struct tool_call *tool_call_start(struct session *session, const struct caller *caller,
				  const struct tool_order *order, struct error *err)
{
	const struct tool *tool = find_tool(order->tool, err);

	if (!tool || session_check_alive(session, err) < 0)
		return NULL;

	AUTO_FREE struct tool_call *call = malloc(sizeof(*call));
	if (!call) {
		error_sys(err, "cannot hold another call");
		return NULL;
	}
	*call = (struct tool_call){ .tool = tool,
				    .order = *order,
				    .arguments.limit = TOOL_DEFAULT_OUTPUT,
				    .caller = *caller,
				    .started_ms = clock_monotonic_ms() };

	/* What cannot be recorded is not done. */
	if (identifier_make(call->id, err) < 0 || tool_record_start(session, call, err) < 0)
		return NULL;
	json_incref(order->arguments);
	wakeup_init(&call->deadline, session->manager->base, on_deadline, call);
	wakeup_init(&call->delivering, session->manager->base, deliver, call);
	session->running_tools++;
	session_use_begin(session);
	session_watch(&call->watch, session, on_session_change, call);
	if (launch(call, err) < 0)
		tool_call_finish(call, NULL, err);
	return take_ptr(&call);
}

void tool_call_close(struct tool_call *call)
{
	if (!call)
		return;
	conclude(call);
	json_decref(call->result);
	json_decref(call->order.arguments);
	free(call);
}
