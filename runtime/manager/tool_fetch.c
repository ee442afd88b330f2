#include "runtime/manager/tool_fetch.h"

#include <string.h>

#include "runtime/manager/base64.h"
#include "runtime/manager/fetch/protocol.h"
#include "runtime/manager/helper_process.h"
#include "runtime/manager/tool_fetch_process.h"

#define DEFAULT_TIMEOUT_MS 300000
#define MAX_OBSTACLES 64

struct fetch {
	LIST_ENTRY(fetch) entry;
	struct tool_call *call; /* NULL once it has been stopped */
	int pidfd, answer_fd;
	struct wakeup reading;
	bool flushing;     /* the network will call back, so it must not be freed */
	json_t *obstacles; /* from the whole session, while it ran */
	size_t length;
	struct fetch_report report;
	char body[]; /* a byte more than the limit, to notice an excess */
};

void tool_fetch_note_network(struct session *session, const struct network_event *event)
{
	struct fetch *fetch;

	if (event->type != NETWORK_REFUSED && event->type != NETWORK_FAILED)
		return;
	LIST_FOREACH(fetch, &session->fetches, entry) {
		if (json_array_size(fetch->obstacles) == MAX_OBSTACLES)
			json_array_remove(fetch->obstacles, 0);
		json_array_append_new(fetch->obstacles,
				      json_pack("{ss si ss sb}", "host", event->host, "port",
						event->port, "reason", event->reason, "refused",
						event->type == NETWORK_REFUSED));
	}
}

/* The latest that concerns the host which was asked last, or NULL. */
static const json_t *find_obstacle(struct fetch *fetch)
{
	char *host = fetch->report.host;
	size_t length = strnlen(host, sizeof(fetch->report.host) - 1);

	host[length - (length && host[length - 1] == '.')] = '\0';
	for (size_t i = json_array_size(fetch->obstacles); i-- > 0;)
		if (strcasecmp(json_text(json_array_get(fetch->obstacles, i), "host", ""), host) ==
		    0)
			return json_array_get(fetch->obstacles, i);
	return NULL;
}

static int check_report(struct fetch *fetch, struct error *err)
{
	const struct fetch_report *report = &fetch->report;

	if (fetch->length < sizeof(*report) || report->version != FETCH_PROTOCOL_VERSION ||
	    fetch->length - sizeof(*report) > fetch->call->arguments.limit)
		return error_set(err, ERROR_INTERNAL, "session-fetch ended with no result");

	/* A request rule answers with a 403. */
	const json_t *obstacle = find_obstacle(fetch);
	bool refused = json_is_true(json_object_get(obstacle, "refused"));
	if (obstacle && (*report->failure || (refused && report->status == 403)))
		return error_set(err, refused ? ERROR_FORBIDDEN : ERROR_UNAVAILABLE, "%s %s:%d: %s",
				 refused ? "refused" : "cannot reach", report->host,
				 (int)json_whole(obstacle, "port"),
				 json_text(obstacle, "reason", ""));
	if (*report->failure)
		return error_set(err, ERROR_UNAVAILABLE, "the request failed: %.*s",
				 (int)sizeof(report->failure), report->failure);
	return 0;
}

#define TEXT_OF(member) json_from_bytes(member, strnlen(member, sizeof(member)))

static json_t *describe(const struct fetch *fetch, struct error *err)
{
	const struct fetch_report *report = &fetch->report;
	AUTO_JSON json_t *content = tool_describe_content(
		fetch->body, fetch->length - sizeof(*report), report->truncated, err);
	AUTO_JSON json_t *result =
		json_pack("{si so so}", "status", (int)(report->status % 1000), "url",
			  TEXT_OF(report->url), "content_type", TEXT_OF(report->content_type));

	return json_built(json_object_update(result, content) < 0 ? NULL : take_ptr(&result), err);
}

static void on_flushed(void *context)
{
	struct fetch *fetch = context;
	struct error err;

	fetch->flushing = false;
	if (fetch->call)
		tool_call_finish(fetch->call,
				 check_report(fetch, &err) < 0 ? NULL : describe(fetch, &err),
				 &err);
	else
		free(fetch);
}

static ssize_t read_more(struct fetch *fetch)
{
	if (fetch->length < sizeof(fetch->report))
		return read(fetch->answer_fd, (char *)&fetch->report + fetch->length,
			    sizeof(fetch->report) - fetch->length);

	size_t held = fetch->length - sizeof(fetch->report);
	return read(fetch->answer_fd, fetch->body + held, fetch->call->arguments.limit + 1 - held);
}

static void on_readable(void *context)
{
	struct fetch *fetch = context;
	ssize_t length = read_more(fetch);

	if (length > 0)
		fetch->length += length;
	if (length > 0 || (length < 0 && errno == EAGAIN))
		return;
	wakeup_stop(&fetch->reading);

	/* A refusal that made the request fail belongs in its result. */
	fetch->flushing = true;
	if (network_flush(fetch->call->watch.session->manager->network, on_flushed, fetch) < 0)
		on_flushed(fetch);
}

static int start(struct tool_call *call, struct error *err)
{
	struct session *session = call->watch.session;
	struct fetch *fetch = call->work = calloc(1, sizeof(*fetch) + call->arguments.limit + 1);

	if (!fetch)
		return error_sys(err, "cannot hold the call");
	LIST_INSERT_HEAD(&session->fetches, fetch, entry);
	fetch->call = call;
	fetch->answer_fd = -1;
	fetch->obstacles = json_array();
	fetch->pidfd = tool_fetch_process_start(session, &call->arguments, &fetch->answer_fd, err);
	if (fetch->pidfd < 0)
		return -1;
	if (!call->arguments.timeout_ms)
		call->arguments.timeout_ms = DEFAULT_TIMEOUT_MS;
	wakeup_init(&fetch->reading, session->manager->base, on_readable, fetch);
	return wakeup_when_ready(&fetch->reading, fetch->answer_fd, EV_READ, err);
}

static void stop(struct tool_call *call)
{
	struct fetch *fetch = take_ptr(&call->work);

	if (!fetch)
		return;
	LIST_REMOVE(fetch, entry);
	wakeup_stop(&fetch->reading);

	helper_process_end(&fetch->pidfd);
	close_fd(&fetch->answer_fd);
	json_decref(fetch->obstacles);
	fetch->call = NULL;
	if (!fetch->flushing)
		free(fetch);
}

static const struct field fields[] = {
	{ "url", tool_fetch_field_url, ARGUMENT(url) },
	{ "method", tool_fetch_field_method, ARGUMENT(method) },
	{ "headers", tool_fetch_field_headers, ARGUMENT(headers) },
	{ "body", field_bytes, ARGUMENT(body) },
	{ "timeout", field_duration, ARGUMENT(timeout_ms) },
	{ "limit", tool_field_limit, ARGUMENT(limit) },
	{ 0 },
};

const struct tool tool_fetch = { "fetch", fields, { "url" }, .start = start, .stop = stop };
