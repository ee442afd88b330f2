#include "runtime/manager/tool_record.h"

#include <string.h>

#include "runtime/base/clock.h"
#include "runtime/manager/events.h"
#include "runtime/policy/refusal.h"

/* Without its user, query and fragment, where credentials travel. */
static int set_url(json_t *details, const char *url, struct error *err)
{
	const char *slashes = strstr(url, "://");
	int scheme = slashes && slashes - url <= 5 ? slashes + 3 - url : 0;
	const char *host = url + scheme;
	const char *at = memrchr(host, '@', strcspn(host, "/?#"));
	char shown[PATH_MAX];

	host = at ? at + 1 : host;
	snprintf(shown, sizeof(shown), "%.*s%.*s", scheme, url, (int)strcspn(host, "?#"), host);
	return events_set_path(details, "url", shown, err);
}

int tool_record_start(struct session *session, const struct tool_call *call, struct error *err)
{
	static const char *const keys[] = { "path", "method", "command" };
	const json_t *arguments = call->order.arguments;
	const char *url = json_text(arguments, "url", NULL);
	const char *note = json_text(arguments, "text", NULL);
	const char *program =
		json_string_value(json_array_get(json_object_get(arguments, "argv"), 0));
	AUTO_JSON json_t *details =
		json_built(json_pack("{ss ss}", "call", call->id, "tool", call->tool->name), err);

	if (!details || (url && set_url(details, url, err) < 0) ||
	    (program && events_set_path(details, "command", program, err) < 0))
		return -1;
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const char *value = json_text(arguments, keys[i], NULL);

		if (value && events_set_path(details, keys[i], value, err) < 0)
			return -1;
	}
	if (note && strcmp(call->tool->name, "note") == 0)
		json_object_set_new(details, "text",
				    json_from_bytes(note, strnlen(note, TOOL_MAX_NOTE)));
	return events_record(session, &call->caller, "tool.called", take_ptr(&details), err);
}

void tool_record_end(const struct tool_call *call)
{
	const char *outcome = "cancelled", *reason = NULL;

	if (call->result) {
		reason = json_text(call->result, "blocked", NULL);
		outcome = reason ? "blocked" : "done";
	} else if (call->finished) {
		reason = call->failure.message;
		outcome = refusal_is_by_rule(&call->failure) ? "blocked" : "failed";
	}
	events_note(call->watch.session, &call->caller, "tool.finished",
		    json_pack("{ss ss ss ss? sI}", "call", call->id, "tool", call->tool->name,
			      "outcome", outcome, "reason", reason, "duration_ms",
			      (json_int_t)(clock_monotonic_ms() - call->started_ms)));
}
