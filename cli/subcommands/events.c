/* events. */
#include <string.h>

#include "cli/client/event_stream.h"
#include "cli/commands.h"
#include "cli/event_line.h"
#include "cli/print.h"
#include "runtime/policy/suggestion.h"

/* Keeps one of each kind, since a log can hold a great many. */
static int keep_refusal(json_t *event, void *refusals, struct error *err)
{
	if (strcmp(json_text(event, "type", ""), "net.refused") != 0)
		return 0;
	json_object_del(event, "seq");
	json_object_del(event, "time");

	AUTO_FREE char *kind = json_dumps(event, JSON_COMPACT);
	if (json_object_set(refusals, kind, event) < 0)
		return error_sys(err, "cannot hold the refusals");
	return 0;
}

static int suggest(const struct invocation *call, const struct url *url, struct error *err)
{
	AUTO_JSON json_t *kinds = json_object();
	AUTO_JSON json_t *refusals = json_array();
	const char *kind;
	json_t *item;
	size_t i;

	if (client_visit(&call->client, url, keep_refusal, kinds, err) < 0)
		return -1;
	json_object_foreach(kinds, kind, item)
		json_array_append(refusals, item);

	AUTO_JSON json_t *entries = json_built(suggestion_from_events(refusals), err);
	if (!entries)
		return -1;
	if (call->json) {
		print_json(entries);
		return STATUS_OK;
	}
	json_array_foreach(entries, i, item)
		print_line(json_string_value(item));
	if (json_array_size(entries) == 0)
		print_note("no connection was refused for want of an allow entry");
	return STATUS_OK;
}

static int check_events(const struct invocation *call, struct error *err)
{
	if (call->suggest && call->follow)
		return error_set(err, ERROR_INVALID, "--suggest and --follow do not go together");
	return 0;
}

static int command_events(struct invocation *call, struct error *err)
{
	struct url url;

	url_init(&url, "/v1/sessions/*/events", call->operands[0]);
	url_add_query(&url, "after", call->after);
	if (call->suggest)
		return suggest(call, &url, err);
	if (call->follow)
		return event_stream_follow(&call->client, &url, event_line_print, call, err);
	return client_visit(&call->client, &url, event_line_print, call, err);
}

const struct command commands_events[] = {
	{
		.name = "events",
		.operands = { "SESSION", 1, 1 },
		.option_sets = SET_EVENTS | SET_AFTER | SET_JSON,
		.check = check_events,
		.run = command_events,
		.summary = "Show a session's commands, connections and refusals",
		.examples =
			"sessionctl events -f job-7\n"
			"sessionctl events --suggest job-7\n"
			"sessionctl events --json job-7 | jq 'select(.type == \"net.refused\")'",
	},
	{ 0 },
};
