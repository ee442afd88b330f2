/* Importing, exporting, listing and removing images. */
#include "runtime/api/routes.h"

#include <event2/buffer.h>

#include "runtime/manager/image_catalog.h"
#include "runtime/manager/image_transfer.h"
#include "runtime/manager/image_upload.h"

struct import {
	struct call *call;
	struct image_upload *upload; /* NULL once it is over */
	bool finished;
};

static void on_input(void *context, struct evbuffer *input, bool ended)
{
	struct import *import = context;
	struct evbuffer_iovec part;

	while (import->upload && evbuffer_get_length(input) > 0) {
		evbuffer_peek(input, -1, NULL, &part, 1);

		size_t taken = image_upload_write(import->upload, part.iov_base, part.iov_len);
		evbuffer_drain(input, taken);
		if (taken < part.iov_len)
			return;
	}
	if (import->upload && ended && !import->finished) {
		import->finished = true;
		image_upload_finish(import->upload);
	}
}

static void on_writable(void *context)
{
	const struct import *import = context;

	http_resume_input(import->call->http);
}

static void on_done(void *context, json_t *image, const struct error *err)
{
	struct import *import = context;

	import->upload = NULL;
	call_reply(import->call, 201, json_incref(image), err);
}

static void on_close(void *context)
{
	const struct import *import = context;

	if (import->upload)
		image_upload_cancel(import->upload);
}

static int serve_image_import(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_input = on_input,
						 .window = HTTP_HIGH_WATER,
						 .on_close = on_close };
	struct import *import = call_defer(call, &hooks, sizeof(*import), err);
	struct image_upload_options options = { .name = call_query(call, "name"),
						.source = call_query(call, "source"),
						.digest = call_query(call, "digest"),
						.platform = call_query(call, "platform"),
						.on_writable = on_writable,
						.on_done = on_done,
						.context = import };
	bool tags = true;

	if (!import || call_query_flag(call, "tags", &tags, err) < 0)
		return -1;
	options.ignore_tags = !tags;
	import->call = call;
	import->upload = image_upload_begin(call->manager, &call->caller, &options, err);
	return import->upload ? 0 : -1;
}

struct export
{
	struct http_connection *http;
	struct image_download *download; /* NULL once it is over */
};

/* The reply begins with the first bytes, so that an earlier failure has a status. */
static bool on_export_data(void *context, const void *data, size_t length)
{
	const struct export *export = context;

	if (!http_reply_has_begun(export->http))
		http_begin_stream(export->http, "application/x-tar");
	http_write(export->http, data, length);
	return !http_is_congested(export->http);
}

static void on_export_done(void *context, const struct error *err)
{
	struct export *export = context;

	export->download = NULL;
	if (err)
		http_reply_error(export->http, err);
	else
		http_finish(export->http);
}

static void on_export_drained(void *context)
{
	const struct export *export = context;

	if (export->download)
		image_download_resume(export->download);
}

static void on_export_close(void *context)
{
	const struct export *export = context;

	if (export->download)
		image_download_cancel(export->download);
}

static int serve_image_export(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_drained = on_export_drained,
						 .on_close = on_export_close };
	struct export *export = call_defer(call, &hooks, sizeof(*export), err);
	const struct image_export_hooks reader = { on_export_data, on_export_done, export };

	if (!export)
		return -1;
	export->http = call->http;
	export->download =
		image_download_begin(call->manager, &call->caller, call->operands[0], &reader, err);
	return export->download ? 0 : -1;
}

static json_t *answer_image_prune(struct call *call, struct error *err)
{
	bool all = false;

	if (call_query_flag(call, "all", &all, err) < 0)
		return NULL;
	return image_catalog_prune(call->manager, &call->caller, all, err);
}

static json_t *answer_image_list(struct call *call, struct error *err)
{
	return image_catalog_list(call->manager, &call->caller, &call->page, err);
}

static json_t *answer_image_show(struct call *call, struct error *err)
{
	return image_catalog_show(call->manager, &call->caller, call->operands[0], err);
}

static json_t *answer_image_remove(struct call *call, struct error *err)
{
	return image_catalog_remove(call->manager, &call->caller, call->operands[0], err);
}

const struct route routes_images[] = {
	{ "POST", "/v1/images", AUTHORITY_TENANT, BODY_RAW, "name digest source platform tags",
	  .serve = serve_image_import },
	{ "GET", "/v1/images", AUTHORITY_TENANT, .query = PAGED, .answer = answer_image_list },
	{ "POST", "/v1/images/prune", AUTHORITY_TENANT, .query = "all",
	  .answer = answer_image_prune },
	{ "GET", "/v1/images/*/export", AUTHORITY_TENANT, .serve = serve_image_export },
	{ "GET", "/v1/images/*", AUTHORITY_TENANT, .answer = answer_image_show },
	{ "DELETE", "/v1/images/*", AUTHORITY_TENANT, .answer = answer_image_remove },
	{ 0 },
};
