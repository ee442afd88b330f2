/* Storing a session's files as an image. */
#include "runtime/api/routes.h"

#include "runtime/base/fields.h"
#include "runtime/manager/snapshot.h"

struct storing {
	struct call *call;
	struct snapshot *snapshot; /* NULL once it is over */
};

static void on_done(void *context, json_t *image, const struct error *err)
{
	struct storing *storing = context;

	storing->snapshot = NULL;
	call_reply(storing->call, 201, json_incref(image), err);
}

static void on_close(void *context)
{
	const struct storing *storing = context;

	if (storing->snapshot)
		snapshot_cancel(storing->snapshot);
}

static int serve_snapshot(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "name", field_string, offsetof(struct snapshot_options, name) },
		{ 0 },
	};
	static const struct http_hooks hooks = { .on_close = on_close };
	struct snapshot_options options = { .on_done = on_done };
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	if (!session || fields_read(call->body, fields, &options, err) < 0)
		return -1;

	struct storing *storing = call_defer(call, &hooks, sizeof(*storing), err);
	if (!storing)
		return -1;
	storing->call = call;
	options.context = storing;
	storing->snapshot = snapshot_begin(session, &call->caller, &options, err);
	return storing->snapshot ? 0 : -1;
}

const struct route routes_snapshot[] = {
	{ "POST", "/v1/sessions/*/snapshot", AUTHORITY_TENANT, BODY_JSON, .serve = serve_snapshot },
	{ 0 },
};
