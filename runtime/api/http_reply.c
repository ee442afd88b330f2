/* Writing replies. If memory runs out part-way, the connection is cut, so no reply is misread. */
#include "runtime/api/http_state.h"

#include <event2/buffer.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/api/http_status.h"

static void check(struct http_connection *http, int outcome)
{
	http->broken |= outcome < 0;
	http->exchange.owes_drained = true;
	http_connection_stir(http);
}

void http_add_header(struct http_connection *http, const char *name, const char *value)
{
	char *headers = http->exchange.extra_headers;
	size_t room = sizeof(http->exchange.extra_headers) - strlen(headers);
	int length = snprintf(strchr(headers, '\0'), room, "%s: %s\r\n", name, value);

	check(http, (size_t)length < room ? 0 : -1);
}

static void begin(struct http_connection *http, int status, const char *type, const char *framing)
{
	struct http_exchange *exchange = &http->exchange;

	exchange->closes |= !http->parser.head.keep_alive || http->parser.progress != HTTP_COMPLETE;
	check(http, evbuffer_add_printf(http->output,
					"HTTP/1.1 %d %s\r\nContent-Type: %s\r\n" HTTP_COMMON_HEADERS
					"%s%s%s\r\n",
					status, http_status_phrase(status), type, framing,
					exchange->closes ? "Connection: close\r\n" : "",
					exchange->extra_headers));
}

/* Returns whether the body is wanted. */
static bool begin_whole(struct http_connection *http, int status, const char *type, size_t length)
{
	const char *method = http->parser.head.method;
	char framing[64];

	if (http->exchange.reply != REPLY_NOT_BEGUN)
		return false;
	snprintf(framing, sizeof(framing), "Content-Length: %zu\r\n", length);
	begin(http, status, type, framing);
	http->exchange.reply = REPLY_FINISHED;
	if (http->exchange.call)
		http->server->service->on_whole_reply(http->exchange.call, length);
	return !method || strcmp(method, "HEAD") != 0;
}

void http_reply(struct http_connection *http, int status, const char *type, const void *body,
		size_t length)
{
	if (begin_whole(http, status, type, length))
		check(http, evbuffer_add(http->output, body, length));
}

static void free_buffer(struct evbuffer **buffer)
{
	if (*buffer)
		evbuffer_free(*buffer);
}

static int append(const char *text, size_t length, void *buffer)
{
	return evbuffer_add(buffer, text, length);
}

static struct evbuffer *render(struct http_connection *http, const char *prefix,
			       const json_t *value, const char *suffix)
{
	CLEANUP(free_buffer) struct evbuffer *text = evbuffer_new();

	if (text && append(prefix, strlen(prefix), text) == 0 &&
	    json_dump_callback(value, append, text, JSON_COMPACT) == 0 &&
	    append(suffix, strlen(suffix), text) == 0)
		return take_ptr(&text);
	check(http, -1);
	return NULL;
}

void http_reply_json(struct http_connection *http, int status, const json_t *body)
{
	CLEANUP(free_buffer) struct evbuffer *text = render(http, "", body, "\n");

	if (text && begin_whole(http, status, "application/json", evbuffer_get_length(text)))
		check(http, evbuffer_add_buffer(http->output, text));
}

void http_set_error_writer(struct http_connection *http, http_error_writer *writer)
{
	http->exchange.write_error = writer;
}

void http_reply_error(struct http_connection *http, const struct error *err)
{
	AUTO_JSON json_t *body = json_from_error(err);

	if (http->exchange.reply == REPLY_NOT_BEGUN) {
		if (http->exchange.call)
			http->server->service->on_error_reply(http->exchange.call, err);
		if (http->exchange.write_error)
			http->exchange.write_error(http, err);
		else
			http_reply_json(http, error_http_status(err->code), body);
	} else if (http->exchange.reply != REPLY_FINISHED) {
		/* With no last chunk, the client knows that the reply is not whole. */
		http->exchange.closes = true;
		http->exchange.reply = REPLY_FINISHED;
		http_connection_stir(http);
	}
}

void http_begin_stream(struct http_connection *http, const char *type)
{
	bool chunked = !http->parser.head.is_version_1_0;

	if (http->exchange.reply != REPLY_NOT_BEGUN)
		return;
	begin(http, 200, type, chunked ? "Transfer-Encoding: chunked\r\n" : "");
	http->exchange.reply = chunked ? REPLY_CHUNKED : REPLY_TO_END;
}

void http_begin_upgrade(struct http_connection *http, const char *protocol)
{
	if (http->exchange.reply != REPLY_NOT_BEGUN)
		return;
	check(http, evbuffer_add_printf(http->output,
					"HTTP/1.1 101 %s\r\nConnection: Upgrade\r\n"
					"Upgrade: %s\r\n\r\n",
					http_status_phrase(101), protocol));
	check(http, evbuffer_add_buffer(http->input, http->unparsed));
	http->exchange.reply = REPLY_UPGRADED;
	http->exchange.closes = true;
	http_resume_input(http);
}

bool http_reply_has_begun(const struct http_connection *http)
{
	return http->exchange.reply != REPLY_NOT_BEGUN;
}

/* Returns whether to write the part, and then close_part(). */
static bool open_part(struct http_connection *http, size_t length)
{
	enum reply_phase reply = http->exchange.reply;

	if (length == 0 || reply == REPLY_NOT_BEGUN || reply == REPLY_FINISHED ||
	    http->exchange.tunnel_output != TUNNEL_OPEN)
		return false;
	if (reply == REPLY_CHUNKED)
		check(http, evbuffer_add_printf(http->output, "%zx\r\n", length));
	return true;
}

static void close_part(struct http_connection *http)
{
	if (http->exchange.reply == REPLY_CHUNKED)
		check(http, evbuffer_add(http->output, "\r\n", 2));
}

void http_write(struct http_connection *http, const void *data, size_t length)
{
	if (!open_part(http, length))
		return;
	check(http, evbuffer_add(http->output, data, length));
	close_part(http);
}

void http_write_two(struct http_connection *http, const struct iovec pieces[2])
{
	bool direct = http->exchange.reply == REPLY_UPGRADED && !http->broken && http->writable &&
		      http->exchange.tunnel_output == TUNNEL_OPEN &&
		      evbuffer_get_length(http->output) == 0;

	/* An error shows again when the rest is sent. */
	ssize_t written = direct ? writev(http->fd, pieces, 2) : 0;
	size_t sent = MAX(written, 0);

	for (size_t i = 0; i < 2; i++) {
		size_t done = MIN(sent, pieces[i].iov_len);

		http_write(http, (const char *)pieces[i].iov_base + done, pieces[i].iov_len - done);
		sent -= done;
	}
}

void http_write_json(struct http_connection *http, const char *prefix, const json_t *value,
		     const char *suffix)
{
	CLEANUP(free_buffer) struct evbuffer *text = render(http, prefix, value, suffix);
	const void *bytes = text ? evbuffer_pullup(text, -1) : NULL;

	/* Copied, so that many short lines do not each keep a buffer of their own. */
	if (bytes)
		http_write(http, bytes, evbuffer_get_length(text));
	else
		check(http, -1);
}

void http_write_line(struct http_connection *http, const char *type, json_t *members)
{
	AUTO_JSON json_t *line = json_pack("{ss}", "type", type);

	json_object_update(line, members);
	http_begin_stream(http, HTTP_LINES_TYPE);
	http_write_json(http, "", line, "\n");
}

bool http_is_congested(const struct http_connection *http)
{
	return evbuffer_get_length(http->output) >= HTTP_HIGH_WATER;
}

void http_finish(struct http_connection *http)
{
	check(http, http->exchange.reply == REPLY_CHUNKED
			    ? evbuffer_add(http->output, "0\r\n\r\n", 5)
			    : 0);
	http->exchange.reply = REPLY_FINISHED;
}

void http_end_output(struct http_connection *http)
{
	if (!http_is_tunnel(http) || http->exchange.tunnel_output != TUNNEL_OPEN)
		return;
	http->exchange.tunnel_output = TUNNEL_ENDING;
	http->stirred = true;
	http_connection_stir(http);
}
