/* A client of the staged manager, which requires each reply to be what its headers say. */
#pragma once

#include <event2/buffer.h>
#include <llhttp.h>

#include "runtime/api/e2b/envelope.h"
#include "runtime/base/frame.h"
#include "tests/fuzz/api/stage.h"

struct client {
	int fd;
	struct evbuffer *received;
};

/* The manager may have hung up. */
static inline void client_send(const struct client *client, const char *data, const char *end)
{
	if (client->fd >= 0)
		send(client->fd, data, end - data, MSG_NOSIGNAL);
}

/* Adds the body's Content-Length, which a mutation would not keep right, unless it is chunked. */
static inline struct client client_ask(const struct caller *caller, const char *request,
				       const char *end)
{
	const char *gap = memmem(request, end - request, "\r\n\r\n", 4) ?: end;
	struct error err;
	struct client client = { http_server_admit(&stage.service.server, caller, &err),
				 evbuffer_new() };

	REQUIRE(client.fd >= 0 && client.received);
	client_send(&client, request, gap);
	if (gap < end && !memmem(request, gap - request, "chunked", 7))
		dprintf(client.fd, "\r\nContent-Length: %td", end - gap - 4);
	client_send(&client, gap, end);
	return client;
}

/* Returns whether anything had come. */
static inline bool client_receive(const struct client *client)
{
	return client->fd >= 0 && evbuffer_read(client->received, client->fd, -1) > 0;
}

static inline void require_json(const char *text, size_t length)
{
	AUTO_JSON json_t *value = json_loadb(text, length, JSON_ALLOW_NUL, NULL);

	REQUIRE(value);
}

/* Each of these allows for a reply that was cut short. */
static inline void require_frames(const char *at, const char *end)
{
	struct frame_header header;
	struct error err;

	for (; end - at >= FRAME_HEADER_SIZE; at += header.length) {
		REQUIRE(frame_decode_header((const uint8_t *)at, &header, &err) == 0);
		REQUIRE(header.type >= FRAME_STARTED);
		at += FRAME_HEADER_SIZE;
		if (end - at < header.length)
			return;
		if (header.type == FRAME_STARTED || header.type >= FRAME_EXIT)
			require_json(at, header.length);
		REQUIRE(header.type < FRAME_EXIT || at + header.length == end);
	}
}

static inline void require_lines(const char *at, const char *end)
{
	for (const char *line_end; (line_end = memchr(at, '\n', end - at)); at = line_end + 1)
		require_json(at, line_end - at);
}

static inline void require_envelopes(const char *at, const char *end)
{
	for (size_t length; end - at >= ENVELOPE_HEADER_SIZE; at += length) {
		length = frame_decode_number((const uint8_t *)at + 1);
		at += ENVELOPE_HEADER_SIZE;
		if ((size_t)(end - at) < length)
			return;
		require_json(at, length);
	}
}

static inline int keep_body(llhttp_t *parser, const char *data, size_t length)
{
	return evbuffer_add(parser->data, data, length);
}

static inline int stop_after_one(llhttp_t *parser)
{
	return parser->status_code == 100 ? 0 : HPE_PAUSED;
}

static inline bool has_type(const char *reply, size_t length, const char *type)
{
	const char *gap = memmem(reply, length, "\r\n\r\n", 4);
	char line[64];

	snprintf(line, sizeof(line), "\r\nContent-Type: %s", type);
	return gap && memmem(reply, gap - reply, line, strlen(line));
}

/* Returns the status, or 0 if none came. */
static inline int require_reply(const char *reply, size_t length)
{
	static const llhttp_settings_t settings = { .on_body = keep_body,
						    .on_message_complete = stop_after_one };
	struct evbuffer *body = evbuffer_new();
	llhttp_t parser;

	llhttp_init(&parser, HTTP_RESPONSE, &settings);
	parser.data = body;

	llhttp_errno_t outcome = llhttp_execute(&parser, reply, length);
	size_t size = evbuffer_get_length(body);
	const char *text = (const char *)evbuffer_pullup(body, -1) ?: "";

	REQUIRE(outcome == HPE_OK || outcome == HPE_PAUSED);
	if (parser.status_code == 101 && outcome == HPE_PAUSED)
		require_frames(llhttp_get_error_pos(&parser), reply + length);
	else if (has_type(reply, length, HTTP_LINES_TYPE))
		require_lines(text, text + size);
	else if (has_type(reply, length, "application/connect+json"))
		require_envelopes(text, text + size);
	else if (has_type(reply, length, "application/json") && outcome == HPE_PAUSED && size)
		require_json(text, size);
	evbuffer_free(body);
	return parser.status_code;
}

/* Returns as require_reply() does. */
static inline int client_finish(struct client *client)
{
	int status = require_reply((const char *)evbuffer_pullup(client->received, -1) ?: "",
				   evbuffer_get_length(client->received));

	close_fd(&client->fd);
	evbuffer_free(client->received);
	return status;
}
