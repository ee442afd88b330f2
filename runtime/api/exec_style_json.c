/* The styles whose output is JSON: one reply at the end or at the start, or a line at a time. */
#include "runtime/api/exec_style.h"

#include <event2/buffer.h>
#include <sys/param.h>

#include "runtime/base/frame.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/manager/base64.h"

#define MAX_BUFFERED (4 * MIB)
static const char *const stream_names[] = { "stdout", "stderr" };

const struct exec_style *exec_style_choose(const struct http_head *head, struct error *err)
{
	if (http_header_has(head, "upgrade", FRAME_PROTOCOL))
		return &exec_style_frames;
	if (strstr(http_header(head, "upgrade"), "sessiond")) {
		error_set(err, ERROR_INVALID, "this manager does not speak %s",
			  http_header(head, "upgrade"));
		error_remedy(err, "ask for " FRAME_PROTOCOL ", or upgrade the manager");
		return NULL;
	}
	return http_header_has(head, "accept", HTTP_LINES_TYPE) ? &exec_style_lines
								: &exec_style_buffered;
}

void exec_reply_release(struct exec_reply *reply)
{
	exec_detach(&reply->attachment);
	for (size_t i = 0; i < COUNT_OF(reply->held); i++)
		if (reply->held[i])
			evbuffer_free(take_ptr(&reply->held[i]));
}

static void hold(struct exec_reply *reply, int stream, const char *data, size_t length)
{
	struct evbuffer **held = &reply->held[stream - 1];

	if (!*held)
		*held = evbuffer_new();

	size_t kept = *held ? MIN(length, MAX_BUFFERED - evbuffer_get_length(*held)) : 0;
	if ((kept && evbuffer_add(*held, data, kept) < 0) || kept < length)
		reply->truncated = true;
}

/* Unless `all`, the start of a character stays behind, for the bytes that complete it. */
static json_t *take_held(struct exec_reply *reply, int stream, bool all)
{
	struct evbuffer *held = reply->held[stream - 1];
	const char *data = held ? (char *)evbuffer_pullup(held, -1) : NULL;

	if (!data)
		return json_string("");

	size_t length = evbuffer_get_length(held);
	if (!all && !reply->base64)
		length -= text_partial_utf8(data, length);

	json_t *text = reply->base64 ? base64_encode(data, length) : json_from_bytes(data, length);
	evbuffer_drain(held, length);
	return text;
}

/* What the bytes may come to as JSON, which is how a client that does not read leaves them. */
static size_t size_as_json(const char *data, size_t length)
{
	size_t size = 0;

	for (size_t i = 0; i < length; i++)
		size += (unsigned char)data[i] < ' ' ? 6 : (unsigned char)data[i] > '~' ? 3 : 2;
	return size;
}

static void buffer_output(struct exec_reply *reply, int stream, const char *data, size_t length)
{
	struct evbuffer *held = reply->held[stream - 1];
	struct error ignored;

	if (held && evbuffer_get_length(held) == MAX_BUFFERED)
		reply->truncated = true;
	else if (reply->over_budget ||
		 tenant_charge(reply->ticket, size_as_json(data, length), &ignored) < 0)
		reply->truncated = reply->over_budget = true;
	else
		hold(reply, stream, data, length);
}

static void finish_buffered(struct exec_reply *reply, json_t *result, const struct error *err)
{
	AUTO_JSON json_t *body = json_copy(result);

	for (int stream = 1; stream <= 2; stream++)
		if (json_object_set_new(body, stream_names[stream - 1],
					take_held(reply, stream, true)) < 0)
			reply->truncated = true;
	json_object_set_new(body, "truncated", json_boolean(reply->truncated));
	http_reply_json(reply->http, 200, body);
}

const struct exec_style exec_style_buffered = { .output = buffer_output,
						.finish = finish_buffered };

static void accept_background(struct exec_reply *reply, json_t *details)
{
	http_reply_json(reply->http, 202, details);
}

/* It finishes first only if the program could not be started. */
const struct exec_style exec_style_background = { .started = accept_background,
						  .finish = finish_buffered };

static void write_started(struct exec_reply *reply, json_t *details)
{
	http_write_line(reply->http, "started", details);
}

static void write_held(struct exec_reply *reply, int stream, bool all)
{
	AUTO_JSON json_t *members = json_pack("{so}", "data", take_held(reply, stream, all));

	if (json_string_length(json_object_get(members, "data")) > 0)
		http_write_line(reply->http, stream_names[stream - 1], members);
}

static void write_output(struct exec_reply *reply, int stream, const char *data, size_t length)
{
	hold(reply, stream, data, length);
	write_held(reply, stream, false);
}

static void finish_lines(struct exec_reply *reply, json_t *result, const struct error *err)
{
	AUTO_JSON json_t *error = result ? NULL : json_from_error(err);

	write_held(reply, 1, true);
	write_held(reply, 2, true);
	http_write_line(reply->http, result ? "exit" : "error", result ? result : error);
	http_finish(reply->http);
}

const struct exec_style exec_style_lines = { .started = write_started,
					     .output = write_output,
					     .finish = finish_lines };
