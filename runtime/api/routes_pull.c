/* Pulling an image from a registry. */
#include "runtime/api/routes.h"

#include "runtime/manager/pull.h"

struct pulling {
	struct call *call;
	struct pull *pull; /* NULL once it is over */
	bool wants_lines;
};

static void on_news(void *context, json_t *line)
{
	const struct pulling *pulling = context;

	if (pulling->wants_lines && !http_is_congested(pulling->call->http))
		http_write_line(pulling->call->http, json_text(line, "type", ""), line);
}

static void on_done(void *context, json_t *image, const struct error *err)
{
	struct pulling *pulling = context;

	pulling->pull = NULL;
	call_reply_image(pulling->call, image, err);
}

static void on_close(void *context)
{
	const struct pulling *pulling = context;

	if (pulling->pull)
		pull_cancel(pulling->pull);
}

static int serve_pull(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = on_close };
	struct pulling *pulling = call_defer(call, &hooks, sizeof(*pulling), err);

	if (!pulling)
		return -1;
	pulling->call = call;
	pulling->wants_lines = http_header_has(http_request(call->http), "accept", HTTP_LINES_TYPE);
	pulling->pull = pull_begin(call->manager, &call->caller, call->body,
				   &(struct pull_hooks){ on_news, on_done, pulling }, err);
	return pulling->pull ? 0 : -1;
}

const struct route routes_pull[] = {
	{ "POST", "/v1/images/pull", AUTHORITY_TENANT, BODY_JSON, .serve = serve_pull },
	{ 0 },
};
