/* A session that ends with the connection that made it. */
#include "runtime/api/routes.h"

#include "runtime/manager/session_record.h"

/* So that a peer that has vanished is noticed, and no proxy takes the stream for idle. */
#define HEARTBEAT_MS 15000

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
	wakeup_init(&hold->heartbeat, call->service->base, beat, hold);
	return 0;
}

const struct route routes_hold[] = {
	{ "POST", "/v1/hold", AUTHORITY_TENANT, BODY_JSON, .serve = serve_hold },
	{ 0 },
};
