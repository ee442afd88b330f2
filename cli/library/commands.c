/* Running commands and servers. */
#include <openssl/evp.h>
#include <string.h>

#include "cli/client/probe.h"
#include "cli/library/state.h"

/* Consumes `body`, and adds `argv` to it. */
static json_t *post_exec(const struct sessiond_session *session, const char *const argv[],
			 json_t *body, struct error *err)
{
	AUTO_JSON json_t *owned = json_built(body, err);
	struct url url;

	if (!owned)
		return NULL;
	for (; *argv; argv++)
		if (json_array_append_new(json_object_get(body, "argv"), json_string(*argv)) < 0) {
			error_set(err, ERROR_INVALID, "an argument is not UTF-8");
			return NULL;
		}
	return client_call(&session->fixture->client, "POST",
			   url_init(&url, "/v1/sessions/*/exec", session->id), body, err);
}

static char *decode(const char *text, size_t *length)
{
	size_t size = strlen(text), padding = size - strcspn(text, "=");
	AUTO_FREE unsigned char *bytes = malloc(size + 1);
	int decoded = bytes ? EVP_DecodeBlock(bytes, (const unsigned char *)text, size) : -1;

	if (decoded < 0 || (size_t)decoded < padding)
		return NULL;
	*length = decoded - padding;
	bytes[*length] = '\0';
	return take_ptr(&bytes);
}

static struct sessiond_result *read_result(const json_t *reply, struct error *err)
{
	struct sessiond_result *result = calloc(1, sizeof(*result));

	if (result) {
		result->exit_code = json_whole(reply, "exit_code");
		result->out = decode(json_text(reply, "stdout", ""), &result->out_length);
		result->err = decode(json_text(reply, "stderr", ""), &result->err_length);
		result->truncated = json_is_true(json_object_get(reply, "truncated"));
		result->timed_out = json_is_true(json_object_get(reply, "timed_out"));
		result->oom_killed = json_is_true(json_object_get(reply, "oom_killed"));
	}
	if (result && result->out && result->err)
		return result;
	sessiond_result_free(result);
	error_set(err, ERROR_INTERNAL, "cannot decode the command's output");
	return NULL;
}

struct sessiond_result *sessiond_exec(struct sessiond_session *session, const char *const argv[],
				      int timeout_ms)
{
	struct error err;
	json_t *body = json_pack("{s[] ss so}", "argv", "encoding", "base64", "timeout",
				 json_sprintf("%dms", timeout_ms));
	AUTO_JSON json_t *reply = post_exec(session, argv, body, &err);
	struct sessiond_result *result = reply ? read_result(reply, &err) : NULL;

	return result ?: library_fail_null(&err);
}

void sessiond_result_free(struct sessiond_result *result)
{
	if (!result)
		return;
	free(result->out);
	free(result->err);
	free(result);
}

/* A command that could not start has a result already. */
static int check_started(const json_t *reply, struct error *err)
{
	const json_t *notice = json_array_get(json_object_get(reply, "notices"), 0);

	if (json_whole(reply, "exit_code") == 0)
		return 0;
	return error_set(err, ERROR_INVALID, "the server did not start: %s",
			 json_text(notice, "message", ""));
}

int sessiond_serve(struct sessiond_session *session, const char *const argv[], int port,
		   int timeout_ms)
{
	struct error err;
	AUTO_JSON json_t *reply =
		post_exec(session, argv, json_pack("{s[] sb}", "argv", "background", true), &err);
	const struct awaited_port awaited = { session->id, port, json_text(reply, "id", NULL),
					      timeout_ms };

	if (!reply || check_started(reply, &err) < 0 ||
	    probe_await_port(&session->fixture->client, &awaited, &err) < 0)
		return library_fail(&err);
	return 0;
}
