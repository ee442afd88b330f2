/* A session's files: bytes and trees both ways, and the operations on names. */
#include "runtime/api/routes_files.h"

#include <event2/buffer.h>
#include <sys/param.h>

#include "runtime/manager/file_operation.h"

struct transfer {
	struct http_connection *http;
	struct file_operation *operation;
	const char *content_type; /* of a download */
};

static void on_data(void *context, const char *data, size_t length)
{
	const struct transfer *transfer = context;

	http_begin_stream(transfer->http, transfer->content_type);
	http_write(transfer->http, data, length);
	file_operation_hold(transfer->operation, http_is_congested(transfer->http));
}

static void on_writable(void *context)
{
	const struct transfer *transfer = context;

	http_resume_input(transfer->http);
}

static void on_done(void *context, const json_t *answer, const struct error *err)
{
	const struct transfer *transfer = context;

	if (err) {
		http_reply_error(transfer->http, err);
	} else if (answer) {
		http_reply_json(transfer->http, 200, answer);
	} else {
		http_begin_stream(transfer->http, transfer->content_type);
		http_finish(transfer->http);
	}
}

static void on_input(void *context, struct evbuffer *input, bool ended)
{
	struct transfer *transfer = context;
	struct evbuffer_iovec part;
	struct error err;

	while (evbuffer_get_length(input) > 0) {
		evbuffer_peek(input, -1, NULL, &part, 1);

		size_t length = MIN(part.iov_len, file_operation_room(transfer->operation));
		if (length == 0)
			return;
		if (file_operation_write(transfer->operation, part.iov_base, length, &err) < 0) {
			http_reply_error(transfer->http, &err);
			return;
		}
		evbuffer_drain(input, length);
	}
	if (ended)
		file_operation_end_input(transfer->operation);
}

static void on_drained(void *context)
{
	const struct transfer *transfer = context;

	file_operation_hold(transfer->operation, false);
}

static void on_close(void *context)
{
	const struct transfer *transfer = context;

	file_operation_close(transfer->operation);
}

/* The router has refused any parameter that the route does not take. */
static int read_request(const struct call *call, struct file_request *request, struct error *err)
{
	request->path = call_query(call, "path");
	request->to = call_query(call, "to");
	request->user = call_query(call, "user");
	request->mode = call_query(call, "mode");
	request->page = call->page;
	if (call_query_number(call, "mtime", &request->mtime, err) < 0 ||
	    call_query_flag(call, "follow", &request->follow, err) < 0 ||
	    call_query_flag(call, "recursive", &request->recursive, err) < 0 ||
	    call_query_flag(call, "replace", &request->replace, err) < 0)
		return -1;
	return 0;
}

int routes_files_perform(struct call *call, struct session *session,
			 const struct file_request *request, struct error *err)
{
	static const struct file_hooks file_hooks = { on_data, on_writable, on_done };
	static const struct http_hooks uploading = { .on_input = on_input,
						     .window = HTTP_HIGH_WATER,
						     .on_close = on_close };
	static const struct http_hooks answering = { .on_drained = on_drained,
						     .on_close = on_close };
	enum file_verb verb = request->verb;

	if (file_verb_downloads(verb) && http_request(call->http)->is_version_1_0) {
		error_set(err, ERROR_INVALID,
			  "HTTP/1.0 cannot tell a whole download from one that was cut");
		return error_remedy(err, "use HTTP/1.1");
	}

	struct transfer *transfer = call_defer(
		call, file_verb_uploads(verb) ? &uploading : &answering, sizeof(*transfer), err);
	if (!transfer)
		return -1;
	transfer->http = call->http;
	transfer->content_type =
		verb == FILE_READ ? "application/octet-stream" : "application/x-tar";
	transfer->operation =
		file_operation_start(session, &call->caller, request, &file_hooks, transfer, err);
	return transfer->operation ? 0 : -1;
}

static int serve(struct call *call, enum file_verb verb, struct error *err)
{
	struct file_request request = { .verb = verb, .mtime = -1 };
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	if (!session || read_request(call, &request, err) < 0)
		return -1;
	return routes_files_perform(call, session, &request, err);
}

#define SERVER(name, verb)                                                                         \
	static int name(struct call *call, struct error *err)                                      \
	{                                                                                          \
		return serve(call, verb, err);                                                     \
	}

SERVER(serve_read, FILE_READ)
SERVER(serve_write, FILE_WRITE)
SERVER(serve_remove, FILE_REMOVE)
SERVER(serve_read_tree, FILE_READ_TREE)
SERVER(serve_write_tree, FILE_WRITE_TREE)
SERVER(serve_stat, FILE_STAT)
SERVER(serve_list, FILE_LIST)
SERVER(serve_mkdir, FILE_MKDIR)
SERVER(serve_move, FILE_MOVE)

const struct route routes_files[] = {
	{ "GET", "/v1/sessions/*/files", AUTHORITY_USE, .query = "path user", .serve = serve_read },
	{ "PUT", "/v1/sessions/*/files", AUTHORITY_USE, BODY_RAW, "path user mode mtime",
	  .serve = serve_write },
	{ "DELETE", "/v1/sessions/*/files", AUTHORITY_USE, .query = "path user recursive",
	  .serve = serve_remove },
	{ "GET", "/v1/sessions/*/files/tree", AUTHORITY_USE, .query = "path user",
	  .serve = serve_read_tree },
	{ "PUT", "/v1/sessions/*/files/tree", AUTHORITY_USE, BODY_RAW, "path user",
	  .serve = serve_write_tree },
	{ "GET", "/v1/sessions/*/files/stat", AUTHORITY_USE, .query = "path user follow",
	  .serve = serve_stat },
	{ "GET", "/v1/sessions/*/files/list", AUTHORITY_USE, .query = "path user " PAGED,
	  .serve = serve_list },
	{ "POST", "/v1/sessions/*/files/mkdir", AUTHORITY_USE, .query = "path user mode",
	  .serve = serve_mkdir },
	{ "POST", "/v1/sessions/*/files/move", AUTHORITY_USE, .query = "path user to replace",
	  .serve = serve_move },
	{ 0 },
};
