#include "runtime/api/e2b/reply.h"

#include "runtime/api/e2b/envelope.h"

#define STREAM_TYPE "application/connect+json"

/* What E2B's proxy answers for a sandbox that is not running. The SDK looks for these words. */
#define GONE_STATUS 502
#define GONE_WORDS "the sandbox was not found running: "

static int status_inside(const struct error *err)
{
	return err->code == ERROR_SESSION_ENDED ? GONE_STATUS : error_http_status(err->code);
}

/* The SDK takes "unavailable" to mean that the sandbox is gone, so a node that is down is not that.
 */
static const char *rpc_code(const struct error *err)
{
	static const struct {
		int status;
		const char *code;
	} codes[] = {
		{ 400, "invalid_argument" },    { 401, "unauthenticated" },
		{ 403, "permission_denied" },   { 404, "not_found" },
		{ 409, "failed_precondition" }, { 413, "invalid_argument" },
		{ 422, "unimplemented" },       { 429, "resource_exhausted" },
		{ GONE_STATUS, "unavailable" }, { 503, "aborted" },
		{ 507, "resource_exhausted" },
	};

	for (size_t i = 0; i < COUNT_OF(codes); i++)
		if (codes[i].status == status_inside(err))
			return codes[i].code;
	return "internal";
}

/* Consumes `code`. */
static json_t *describe(json_t *code, const struct error *err)
{
	return json_pack("{so ss+++}", "code", code, "message",
			 err->code == ERROR_SESSION_ENDED ? GONE_WORDS : "", err->message,
			 *err->remedy ? "; " : "", err->remedy);
}

static void reply(struct http_connection *http, int status, json_t *code, const struct error *err)
{
	AUTO_JSON json_t *body = describe(code, err);

	http_reply_json(http, status, body);
}

void e2b_write_control_error(struct http_connection *http, const struct error *err)
{
	int status = err->code == ERROR_SESSION_ENDED ? 404 : error_http_status(err->code);

	reply(http, status, json_integer(status), err);
}

void e2b_write_file_error(struct http_connection *http, const struct error *err)
{
	reply(http, status_inside(err), json_integer(status_inside(err)), err);
}

void e2b_write_rpc_error(struct http_connection *http, const struct error *err)
{
	if (http_header_has(http_request(http), "content-type", STREAM_TYPE))
		e2b_stream_end(http, NULL, err);
	else
		e2b_reply_rpc_code(http, status_inside(err), rpc_code(err), err);
}

void e2b_reply_rpc_code(struct http_connection *http, int status, const char *code,
			const struct error *err)
{
	reply(http, status, json_string(code), err);
}

void e2b_reply_nothing(struct http_connection *http)
{
	http_reply(http, 204, "application/json", "", 0);
}

/* Returns whether it was written. If not, the stream has been cut. */
static bool send_envelope(struct http_connection *http, uint8_t flags, json_t *message)
{
	AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);
	uint8_t header[ENVELOPE_HEADER_SIZE];
	struct error err;

	json_decref(message);
	http_begin_stream(http, STREAM_TYPE);
	if (!text) {
		error_set(&err, ERROR_UNAVAILABLE, "out of memory");
		http_reply_error(http, &err);
		return false;
	}
	envelope_write_header(header, flags, strlen(text));
	http_write(http, header, sizeof(header));
	http_write(http, text, strlen(text));
	return true;
}

void e2b_stream_send(struct http_connection *http, json_t *message)
{
	send_envelope(http, 0, message);
}

void e2b_stream_end(struct http_connection *http, const char *code, const struct error *err)
{
	json_t *last =
		err ? json_pack("{so}", "error", describe(json_string(code ?: rpc_code(err)), err))
		    : json_object();

	if (send_envelope(http, ENVELOPE_LAST, last))
		http_finish(http);
}
