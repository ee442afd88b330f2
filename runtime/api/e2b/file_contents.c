/* E2B's downloads and uploads. An upload is one file's bytes, or a form of any number of files. */
#include <event2/buffer.h>
#include <sys/param.h>

#include "runtime/api/e2b/e2b.h"
#include "runtime/api/e2b/multipart.h"
#include "runtime/api/e2b/operands.h"
#include "runtime/api/routes_files.h"
#include "runtime/manager/file_operation.h"

#define STEP (4 * MULTIPART_MAX_HEAD)

/* The reply names them all. */
#define MAX_FILES 20000
#define ENTRY_BYTES 512

struct upload {
	struct call *call;
	bool is_form;
	struct multipart form;
	json_t *written;

	/* The current file. */
	char path[PATH_MAX];
	struct file_operation *operation;
	bool is_sent, is_stored;
};

static int serve_download(struct call *call, struct error *err)
{
	struct session *session = e2b_running_session(call, err);
	char path[PATH_MAX];
	struct file_request request = {
		.verb = FILE_READ, .path = path, .user = call_query(call, "username"), .mtime = -1
	};

	if (!session || e2b_read_path(session, call_query(call, "path"), path, err) < 0)
		return -1;
	request.expands_home = e2b_is_in_home(path);
	return routes_files_perform(call, session, &request, err);
}

static void on_data(void *context, const char *data, size_t length)
{
}

static void on_writable(void *context)
{
	const struct upload *upload = context;

	http_resume_input(upload->call->http);
}

static void on_done(void *context, const json_t *answer, const struct error *err)
{
	struct upload *upload = context;
	struct error early;

	if (!err && !upload->is_sent) {
		error_set(&early, ERROR_CONFLICT, "the session stopped reading %s", upload->path);
		err = &early;
	}
	upload->is_stored = !err;
	if (err)
		http_reply_error(upload->call->http, err);
	else
		http_resume_input(upload->call->http);
}

static int begin_file(struct upload *upload, const char *name, struct error *err)
{
	static const struct file_hooks hooks = { on_data, on_writable, on_done };
	struct call *call = upload->call;
	struct session *session = e2b_running_session(call, err);
	struct file_request request = { .verb = FILE_WRITE,
					.path = upload->path,
					.user = call_query(call, "username"),
					.mtime = -1 };

	if (json_array_size(upload->written) == MAX_FILES)
		return error_set(err, ERROR_TOO_LARGE, "an upload has at most %d files", MAX_FILES);
	if (call_query(call, "path") && json_array_size(upload->written) > 0)
		return error_set(err, ERROR_INVALID, "path: it names one file, and there are more");
	if (!session ||
	    e2b_read_path(session, call_query(call, "path") ?: name, upload->path, err) < 0 ||
	    tenant_charge(&call->ticket, ENTRY_BYTES + strlen(upload->path), err) < 0)
		return -1;
	request.expands_home = e2b_is_in_home(upload->path);
	upload->is_sent = upload->is_stored = false;
	upload->operation =
		file_operation_start(session, &call->caller, &request, &hooks, upload, err);
	return upload->operation ? 0 : -1;
}

static int close_file_written(struct upload *upload, struct error *err)
{
	const char *path = upload->path, *name = basename(path);

	file_operation_close(take_ptr(&upload->operation));
	if (json_array_append_new(upload->written,
				  json_pack("{so ss so}", "name",
					    json_from_bytes(name, strlen(name)), "type", "file",
					    "path", json_from_bytes(path, strlen(path)))) < 0)
		return error_sys(err, "cannot hold the reply");
	return 0;
}

/* A bare body reads as a form would, after its first item. */
static int next_item(struct upload *upload, const char *data, size_t length, bool ended,
		     size_t *size, struct error *err)
{
	if (upload->is_form)
		return multipart_next(&upload->form, data, length, size, err);
	*size = length;
	if (length)
		return MULTIPART_DATA;
	return ended && upload->operation ? MULTIPART_FILE_END : MULTIPART_MORE;
}

static int finish(struct upload *upload, struct error *err)
{
	if (upload->is_form && upload->form.place != MULTIPART_AT_END)
		return error_set(err, ERROR_INVALID, "the form ends before its last boundary");
	http_reply_json(upload->call->http, 200, upload->written);
	return 0;
}

/* Returns 1 if there may be more to do at once. */
static int advance(struct upload *upload, struct evbuffer *input, bool ended, struct error *err)
{
	size_t length = MIN(evbuffer_get_length(input), STEP), size;
	const char *data = length ? (char *)evbuffer_pullup(input, length) : "";

	if (!data)
		return error_sys(err, "cannot hold the request");
	if (upload->operation && upload->is_stored && close_file_written(upload, err) < 0)
		return -1;
	if (upload->operation && (upload->is_sent || !file_operation_room(upload->operation)))
		return 0;
	switch (next_item(upload, data, length, ended, &size, err)) {
	case MULTIPART_MORE:
		return ended ? finish(upload, err) : 0;
	case MULTIPART_FILE:
		if (begin_file(upload, upload->form.name, err) < 0)
			return -1;
		break;
	case MULTIPART_DATA:
		size = MIN(size, file_operation_room(upload->operation));
		if (file_operation_write(upload->operation, data, size, err) < 0)
			return -1;
		break;
	case MULTIPART_FILE_END:
		upload->is_sent = true;
		file_operation_end_input(upload->operation);
		break;
	case MULTIPART_FILLER:
		break;
	default:
		return -1;
	}
	evbuffer_drain(input, size);
	return 1;
}

static void on_input(void *context, struct evbuffer *input, bool ended)
{
	struct upload *upload = context;
	struct error err;
	int outcome = !http_reply_has_begun(upload->call->http);

	while (outcome > 0)
		outcome = advance(upload, input, ended, &err);
	if (outcome < 0)
		http_reply_error(upload->call->http, &err);
}

static void on_close(void *context)
{
	struct upload *upload = context;

	file_operation_close(upload->operation);
	json_decref(upload->written);
}

static int serve_upload(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_input = on_input,
						 .window = HTTP_HIGH_WATER,
						 .on_close = on_close };
	const struct http_head *head = http_request(call->http);

	if (!e2b_running_session(call, err))
		return -1;
	if (*http_header(head, "content-encoding"))
		return e2b_not_offered("compressed uploads", err);

	struct upload *upload = call_defer(call, &hooks, sizeof(*upload), err);
	if (!upload)
		return -1;
	upload->call = call;
	upload->is_form = http_header_has(head, "content-type", "multipart/form-data");
	upload->written = json_built(json_array(), err);
	if (!upload->written)
		return -1;
	return upload->is_form
		       ? multipart_begin(&upload->form, http_header(head, "content-type"), err)
		       : begin_file(upload, NULL, err);
}

const struct route e2b_routes_contents[] = {
	{ "GET", "/files", AUTHORITY_USE, .query = "path username", .serve = serve_download },
	{ "POST", "/files", AUTHORITY_USE, BODY_RAW, "path username", .serve = serve_upload },
	{ 0 },
};
