/* Building an image. */
#include "runtime/api/routes.h"

#include "runtime/base/text.h"
#include "runtime/manager/build_order.h"

struct building {
	struct call *call;
	struct build_waiter waiter;

	/* For each stream, the start of a character whose end has not come. */
	struct {
		char bytes[3];
		size_t length;
	} partial[2];
};

/* Consumes `members`. */
static void write_line(const struct building *building, const char *type, json_t *members)
{
	http_write_line(building->call->http, type, members);
	json_decref(members);
}

static void write_text(const struct building *building, int stream, const char *text, size_t length)
{
	if (length > 0)
		write_line(building, stream == 1 ? "stdout" : "stderr",
			   json_pack("{so}", "data", json_from_bytes(text, length)));
}

static void flush_output(struct building *building)
{
	for (int i = 0; i < 2; i++) {
		write_text(building, i + 1, building->partial[i].bytes,
			   building->partial[i].length);
		building->partial[i].length = 0;
	}
}

static void on_output(void *context, int stream, const char *data, size_t length)
{
	struct building *building = context;
	size_t held = building->partial[stream - 1].length, total = held + length;
	AUTO_FREE char *text = malloc(total + 1);

	if (!text)
		return;
	memcpy(text, building->partial[stream - 1].bytes, held);
	memcpy(text + held, data, length);
	held = text_partial_utf8(text, total);
	memcpy(building->partial[stream - 1].bytes, text + total - held, held);
	building->partial[stream - 1].length = held;
	write_text(building, stream, text, total - held);
	if (http_is_congested(building->call->http))
		build_hold_output(&building->waiter, true);
}

static void on_step(void *context, json_t *step)
{
	flush_output(context);
	write_line(context, "step", json_incref(step));
}

static void on_done(void *context, json_t *image, const struct error *err)
{
	struct building *building = context;

	if (http_reply_has_begun(building->call->http))
		flush_output(building);
	call_reply_image(building->call, image, err);
}

static void on_drained(void *context)
{
	struct building *building = context;

	build_hold_output(&building->waiter, false);
}

static void on_close(void *context)
{
	struct building *building = context;

	build_leave(&building->waiter);
}

static int serve_build(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_drained = on_drained, .on_close = on_close };
	static const struct build_hooks lines = { on_step, on_output, on_done };
	static const struct build_hooks quiet = { .on_done = on_done };
	struct building *building = call_defer(call, &hooks, sizeof(*building), err);

	if (!building)
		return -1;
	building->call = call;
	building->waiter.context = building;
	building->waiter.hooks =
		http_header_has(http_request(call->http), "accept", HTTP_LINES_TYPE) ? &lines
										     : &quiet;
	return build_order_begin(call->manager, &call->caller, call->body, &building->waiter, err);
}

const struct route routes_build[] = {
	{ "POST", "/v1/images/build", AUTHORITY_TENANT, BODY_JSON, .serve = serve_build },
	{ 0 },
};
