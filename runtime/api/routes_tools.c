/* The tool calls of an agent's tool server. */
#include "runtime/api/routes.h"

#include "runtime/manager/tool_call.h"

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

const struct route routes_tools[] = {
	{ "POST", "/v1/sessions/*/tools/*", AUTHORITY_USE, BODY_JSON, "withheld",
	  .serve = serve_tool },
	{ 0 },
};
