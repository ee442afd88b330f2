/* The manager's health, its host's fitness, and its end. */
#include "runtime/api/routes.h"

#include "runtime/manager/doctor.h"
#include "runtime/manager/metrics.h"

#define SHUTDOWN_POLL_MS 2

static json_t *answer_health(struct call *call, struct error *err)
{
	return json_built(json_pack("{ss ss}", "status", "ok", "version", VERSION), err);
}

static json_t *answer_doctor(struct call *call, struct error *err)
{
	return json_built(doctor_examine(call->manager), err);
}

static int serve_metrics(struct call *call, struct error *err)
{
	AUTO_FREE char *text = NULL;
	size_t length = 0;
	AUTO_FILE FILE *out = open_memstream(&text, &length);

	if (out)
		metrics_print(call->manager, out);
	if (!out || fflush(out) != 0)
		return error_sys(err, "cannot hold the metrics");
	http_reply(call->http, 200, "text/plain; version=0.0.4; charset=utf-8", text, length);
	return 0;
}

struct shutdown {
	struct call *call;
	json_int_t destroyed;
	struct wakeup polling;
};

static void await_sessions(void *context)
{
	struct shutdown *shutdown = context;
	struct error err;

	if (manager_is_busy(shutdown->call->manager))
		wakeup_after(&shutdown->polling, SHUTDOWN_POLL_MS);
	else
		call_reply(shutdown->call, 200,
			   json_built(json_pack("{sI}", "destroyed", shutdown->destroyed), &err),
			   &err);
}

static void on_close(void *context)
{
	struct shutdown *shutdown = context;

	wakeup_stop(&shutdown->polling);
	service_stop(shutdown->call->service);
}

static int serve_shutdown(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = on_close };
	struct shutdown *shutdown = call_defer(call, &hooks, sizeof(*shutdown), err);

	if (!shutdown)
		return -1;
	shutdown->call = call;
	shutdown->destroyed = manager_stop(call->manager, true);
	wakeup_init(&shutdown->polling, call->service->base, await_sessions, shutdown);
	wakeup_after(&shutdown->polling, SHUTDOWN_POLL_MS);
	return 0;
}

const struct route routes_manager[] = {
	{ "GET", "/healthz", AUTHORITY_USE, .answer = answer_health },
	{ "GET", "/metrics", AUTHORITY_OPERATOR, .serve = serve_metrics },
	{ "GET", "/v1/doctor", AUTHORITY_OPERATOR, .answer = answer_doctor },
	{ "POST", "/v1/shutdown", AUTHORITY_OPERATOR, .serve = serve_shutdown },
	{ 0 },
};
