/* What an agent's tool server needs: tool calls, and a session that ends with its connection. */
#include "runtime/api/routes.h"

#include "runtime/manager/session_record.h"
#include "runtime/manager/tool_call.h"

/* So that a peer that has vanished is noticed, and no proxy takes the stream for idle. */
#define HEARTBEAT_MS 15000

struct tool_wait {
	struct http_connection *http;
	struct tool_call *tool;
};

static void on_tool_done(void *context, const json_t *result, const struct error *err)
{
	const struct tool_wait *wait = context;

	if (result)
		http_reply_json(wait->http, 200, result);
	else
		http_reply_error(wait->http, err);
}

static void close_tool(void *context)
{
	const struct tool_wait *wait = context;

	tool_call_close(wait->tool);
}

static int serve_tool(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = close_tool };
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);
	struct tool_wait *wait = session ? call_defer(call, &hooks, sizeof(*wait), err) : NULL;
	struct tool_order order = { .tool = call->operands[1],
				    .arguments = call->body,
				    .on_done = on_tool_done,
				    .context = wait };

	if (!wait || call_query_flag(call, "withheld", &order.withheld, err) < 0)
		return -1;
	wait->http = call->http;
	wait->tool = tool_call_start(session, &call->caller, &order, err);
	return wait->tool ? 0 : -1;
}

struct hold {
	struct call *call;
	struct session_watch watch;
	struct wakeup heartbeat;
};

static void beat(void *context)
{
	struct hold *hold = context;
	AUTO_JSON json_t *nothing = json_object();

	if (!http_is_congested(hold->call->http))
		http_write_line(hold->call->http, "alive", nothing);
	wakeup_after(&hold->heartbeat, HEARTBEAT_MS);
}

static int announce(const struct hold *hold, const char *type, struct error *err)
{
	const struct call *call = hold->call;
	json_t *record = session_record_show(call->manager, &call->caller,
					     session_id(hold->watch.session), err);
	AUTO_JSON json_t *members =
		record ? json_built(json_pack("{so}", "session", record), err) : NULL;

	if (!members)
		return -1;
	http_write_line(call->http, type, members);
	return 0;
}

static void on_held_change(void *context)
{
	struct hold *hold = context;
	struct http_connection *http = hold->call->http;
	enum session_phase phase = session_phase(hold->watch.session);
	struct error err;

	if (phase == SESSION_STARTING || phase == SESSION_ENDING)
		return;
	if (!http_reply_has_begun(http)) {
		if (session_check_alive(hold->watch.session, &err) < 0 ||
		    announce(hold, "started", &err) < 0)
			http_reply_error(http, &err);
		else
			wakeup_after(&hold->heartbeat, HEARTBEAT_MS);
	} else if (phase == SESSION_ENDED) {
		if (announce(hold, "ended", &err) < 0)
			http_reply_error(http, &err);
		else
			http_finish(http);
	}
}

static void let_go(void *context)
{
	struct hold *hold = context;

	wakeup_stop(&hold->heartbeat);
	if (hold->watch.session)
		session_end(hold->watch.session, &hold->call->caller, END_CLIENT_GONE);
	session_unwatch(&hold->watch);
}

static int serve_hold(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = let_go };
	struct hold *hold = call_defer(call, &hooks, sizeof(*hold), err);
	struct session_request request = { .document = call->body, .transient = true };
	struct session *session =
		hold ? session_create(call->manager, &call->caller, &request, err) : NULL;

	if (!session)
		return -1;
	hold->call = call;
	session_watch(&hold->watch, session, on_held_change, hold);
	wakeup_init(&hold->heartbeat, hold->watch.wakeup.base, beat, hold);
	return 0;
}

const struct route routes_tools[] = {
	{ "POST", "/v1/sessions/*/tools/*", AUTHORITY_USE, BODY_JSON, "withheld",
	  .serve = serve_tool },
	{ "POST", "/v1/hold", AUTHORITY_TENANT, BODY_JSON, .serve = serve_hold },
	{ 0 },
};
