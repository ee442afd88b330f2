/* A session's events: a page of them, or a stream that follows the stored log at its own pace. */
#include "runtime/api/routes.h"

#include "runtime/manager/events.h"
#include "runtime/manager/session_record.h"

#define BATCH 200

/* Proxies close a stream that is quiet for long. */
#define HEARTBEAT_MS 20000

struct follower {
	struct call *call;
	json_t *found;
	int64_t seq; /* of the last one sent */
	struct session_watch watch;
	struct wakeup heartbeat;
};

static void send_more(void *context)
{
	struct follower *follower = context;
	struct http_connection *http = follower->call->http;
	const struct session *session = follower->watch.session;
	struct error err;
	json_t *event;
	size_t i;

	if (http_is_congested(http))
		return;

	AUTO_JSON json_t *page =
		events_read(follower->call->manager, json_text(follower->found, "id", ""),
			    follower->seq, BATCH, &err);
	json_array_foreach(json_object_get(page, "data"), i, event) {
		char prefix[64];

		if (http_is_congested(http))
			return;
		follower->seq = json_whole(event, "seq");
		snprintf(prefix, sizeof(prefix), "id: %jd\ndata: ", (intmax_t)follower->seq);
		http_write_json(http, prefix, event, "\n\n");
	}
	if (!page)
		http_reply_error(http, &err);
	else if (!json_text(page, "next_page", NULL) &&
		 (!session || session_phase(session) == SESSION_ENDED))
		http_finish(http);
}

static void beat(void *context)
{
	struct follower *follower = context;

	if (!http_is_congested(follower->call->http))
		http_write(follower->call->http, ":\n\n", 3);
	wakeup_after(&follower->heartbeat, HEARTBEAT_MS);
}

static void stop_following(void *context)
{
	struct follower *follower = context;

	session_unwatch(&follower->watch);
	wakeup_stop(&follower->heartbeat);
	json_decref(follower->found);
}

static int follow(struct call *call, json_t *found, int64_t after, struct error *err)
{
	static const struct http_hooks hooks = { .on_drained = send_more,
						 .on_close = stop_following };

	/* Whoever may read its record may follow it, even a build's, which it may not act on. */
	struct session *session = session_by_id(call->manager, json_text(found, "id", ""));
	struct follower *follower = call_defer(call, &hooks, sizeof(*follower), err);

	if (!follower)
		return -1;
	*follower =
		(struct follower){ call, json_incref(found), after, .watch.follows_events = true };
	if (session)
		session_watch(&follower->watch, session, send_more, follower);
	wakeup_init(&follower->heartbeat, call->service->base, beat, follower);
	wakeup_after(&follower->heartbeat, HEARTBEAT_MS);
	http_begin_stream(call->http, "text/event-stream");
	return 0;
}

/* A client sends the header when it reconnects. */
static int read_start(const struct call *call, int64_t *after, struct error *err)
{
	const char *resumed = http_header(http_request(call->http), "last-event-id");

	if (call_event_start(call, after, err) < 0)
		return -1;
	if (*resumed && call_parse_number(resumed, after, err) < 0)
		return error_prefix(err, "Last-Event-ID");
	return 0;
}

static int serve_events(struct call *call, struct error *err)
{
	AUTO_JSON json_t *found =
		session_record_find(call->manager, &call->caller, call->operands[0], err);
	int64_t after = 0;

	if (!found || read_start(call, &after, err) < 0)
		return -1;
	if (http_header_has(http_request(call->http), "accept", "text/event-stream"))
		return follow(call, found, after, err);

	call_reply(call, 200,
		   events_read(call->manager, json_text(found, "id", ""), after, call->page.limit,
			       err),
		   err);
	return 0;
}

const struct route routes_events[] = {
	{ "GET", "/v1/sessions/*/events", AUTHORITY_USE, .query = PAGED " after",
	  .serve = serve_events },
	{ 0 },
};
