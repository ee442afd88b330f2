/* node and drain. */
#include <poll.h>

#include "cli/commands.h"
#include "cli/local_manager.h"
#include "cli/records.h"
#include "runtime/base/clock.h"
#include "runtime/base/fields.h"

#define POLL_MS 200

static int command_node(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "GET", "/v1/node", NULL, err), NULL);
}

static int check_drain(const struct invocation *call, struct error *err)
{
	if (!json_object_get(call->body, "cancel") || !json_object_get(call->body, "timeout"))
		return 0;
	return error_set(err, ERROR_INVALID,
			 "--cancel waits for nothing, so it takes no --timeout");
}

/* Returns the node as it is once it has no session, or at `deadline`. */
static json_t *await_empty(const struct invocation *call, json_t *node, int64_t deadline,
			   struct error *err)
{
	while (node && json_whole(node, "sessions") > 0 && clock_monotonic_ms() < deadline) {
		json_decref(node);
		poll(NULL, 0, POLL_MS);
		node = records_call(call, "GET", "/v1/node", NULL, err);
		if (node && !json_is_true(json_object_get(node, "draining"))) {
			json_decref(node);
			error_set(err, ERROR_CONFLICT,
				  "the drain was cancelled, or the manager has restarted");
			error_remedy(err, "the node takes sessions again; repeat the command");
			return NULL;
		}
	}
	return node;
}

static int command_drain(struct invocation *call, struct error *err)
{
	json_t *timeout = json_object_get(call->body, "timeout");
	bool cancels = json_object_get(call->body, "cancel");
	int64_t patience = INT64_MAX / 2;

	if (timeout && field_duration(timeout, &patience, err) < 0)
		return -1;

	/* A manager is started only for sessions that the last one left. */
	if (!call->client.remote && !local_manager_left_remains(call->client.root))
		call->client.start_manager = NULL;

	AUTO_JSON json_t *node =
		records_call(call, cancels ? "DELETE" : "POST", "/v1/node/drain", NULL, err);
	call->client.start_manager = NULL;
	if (node && !cancels && json_whole(node, "sessions") > 0 && !call->quiet)
		print_note("new sessions are refused; sessions left: %jd",
			   (intmax_t)json_whole(node, "sessions"));
	if (!cancels)
		node = await_empty(call, node, clock_monotonic_ms() + patience, err);
	if (!node)
		return -1;
	if (call->json)
		print_json(node);
	if (cancels || json_whole(node, "sessions") == 0)
		return STATUS_OK;
	error_set(err, ERROR_CONFLICT, "the time is up; sessions still running: %jd",
		  (intmax_t)json_whole(node, "sessions"));
	return error_remedy(err, "the node stays drained: wait again, end them with `sessionctl "
				 "shutdown`, or run `sessionctl drain --cancel`");
}

const struct command commands_node[] = {
	{
		.name = "node",
		.option_sets = SET_JSON,
		.run = command_node,
		.summary = "Show this node's free capacity, and whether its declared files apply",
		.examples = "sessionctl node\n"
			    "SESSIONCTL_HOST=https://sessions.example.com/nodes/n2 sessionctl node",
	},
	{
		.name = "drain",
		.option_sets = SET_DRAIN | SET_QUIET | SET_JSON,
		.check = check_drain,
		.run = command_drain,
		.summary = "Refuse new sessions, and wait for the rest to end",
		.examples = "sessionctl drain --timeout 1h\n"
			    "sessionctl drain --cancel",
	},
	{ 0 },
};
