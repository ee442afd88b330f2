/* Making, listing and removing volumes. */
#include "runtime/api/routes.h"

#include "runtime/manager/volume.h"

/* A reply that waits for the disk. */
struct pending {
	struct call *call;
	struct volume_waiter waiter;
	json_t *volume;
	int status;
};

static void on_done(void *context, const struct error *err)
{
	const struct pending *pending = context;

	call_reply(pending->call, pending->status, err ? NULL : json_incref(pending->volume), err);
}

static void on_close(void *context)
{
	struct pending *pending = context;

	volume_job_stop_waiting(&pending->waiter);
	json_decref(pending->volume);
}

static struct pending *defer(struct call *call, int status, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = on_close };
	struct pending *pending = call_defer(call, &hooks, sizeof(*pending), err);

	if (pending)
		*pending = (struct pending){ .call = call,
					     .waiter = { .on_done = on_done, .context = pending },
					     .status = status };
	return pending;
}

static int serve_volume_create(struct call *call, struct error *err)
{
	struct pending *pending = defer(call, 201, err);

	if (!pending)
		return -1;
	pending->volume =
		volume_create(call->manager, &call->caller, call->body, &pending->waiter, err);
	return pending->volume ? 0 : -1;
}

static int serve_volume_remove(struct call *call, struct error *err)
{
	struct pending *pending = defer(call, 200, err);

	if (!pending)
		return -1;
	pending->volume = volume_remove(call->manager, &call->caller, call->operands[0],
					&pending->waiter, err);
	return pending->volume ? 0 : -1;
}

static json_t *answer_volume_list(struct call *call, struct error *err)
{
	return volume_list(call->manager, &call->caller, &call->page, err);
}

static json_t *answer_volume_show(struct call *call, struct error *err)
{
	return volume_show(call->manager, &call->caller, call->operands[0], err);
}

const struct route routes_volumes[] = {
	{ "POST", "/v1/volumes", AUTHORITY_TENANT, BODY_JSON, .serve = serve_volume_create },
	{ "GET", "/v1/volumes", AUTHORITY_TENANT, .query = PAGED, .answer = answer_volume_list },
	{ "GET", "/v1/volumes/*", AUTHORITY_TENANT, .answer = answer_volume_show },
	{ "DELETE", "/v1/volumes/*", AUTHORITY_TENANT, .serve = serve_volume_remove },
	{ 0 },
};
