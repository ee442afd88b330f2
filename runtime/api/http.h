/*
 * A client's connection, which carries one exchange at a time: a request and its reply. Either may
 * be of any length, so both sides have flow control. Nothing here calls a hook from inside a call.
 */
#pragma once

#include <sys/uio.h>

#include "runtime/api/http_parser.h"
#include "runtime/manager/caller.h"

/* A writer stops at this much unsent output, and goes on at on_drained. */
#define HTTP_HIGH_WATER ((size_t)256 * 1024)

struct http_connection;

/* Each may be NULL. */
struct http_hooks {
	/*
	 * There is news of the body, or after an upgrade of the stream. Take from `input` what can
	 * be used; reading stops while `window` bytes are left in it. `ended`: no more will come.
	 */
	void (*on_input)(void *context, struct evbuffer *input, bool ended);
	size_t window;

	/*
	 * After an upgrade, each direction ends by itself. What a client sent before it hung up is
	 * still delivered, and on_close waits until all of it has been taken.
	 */
	bool is_tunnel;

	/* All that was written has been sent. */
	void (*on_drained)(void *context);

	/* The reply is complete, or the client has gone. Always the last call. */
	void (*on_close)(void *context);
};

const struct http_head *http_request(const struct http_connection *http);

/* CALLER_LOCAL on the unix socket; on TCP, whoever held this request's token. */
const struct caller *http_caller(const struct http_connection *http);

/* Replaces any earlier hooks, whose on_close is then not called. */
void http_serve(struct http_connection *http, const struct http_hooks *hooks, void *context);

/* Asks for on_input again. */
void http_resume_input(struct http_connection *http);

/* Before the reply begins. `value` is our own text, never a user's. */
void http_add_header(struct http_connection *http, const char *name, const char *value);

/* Whole replies. After one of these, or http_finish(), further output is dropped. */
void http_reply(struct http_connection *http, int status, const char *type, const void *body,
		size_t length);
void http_reply_json(struct http_connection *http, int status, const json_t *body);

/* Gives this exchange's errors another form than ours. It is called before any reply has begun. */
typedef void http_error_writer(struct http_connection *http, const struct error *err);
void http_set_error_writer(struct http_connection *http, http_error_writer *writer);

/* If a reply has begun, all it can do is cut it short. */
void http_reply_error(struct http_connection *http, const struct error *err);

/* Replies in parts. */
void http_begin_stream(struct http_connection *http, const char *type);
void http_begin_upgrade(struct http_connection *http, const char *protocol);
bool http_reply_has_begun(const struct http_connection *http);
void http_write(struct http_connection *http, const void *data, size_t length);

/* The same for two pieces. After an upgrade, what the socket takes at once is not copied. */
void http_write_two(struct http_connection *http, const struct iovec pieces[2]);

/* `prefix` and `suffix` go round the JSON, which is one line. */
void http_write_json(struct http_connection *http, const char *prefix, const json_t *value,
		     const char *suffix);

#define HTTP_LINES_TYPE "application/x-ndjson"

/* Writes `members` after a "type", as one line of a stream that it begins if need be. */
void http_write_line(struct http_connection *http, const char *type, json_t *members);

/* Whether the writer should wait for on_drained. */
bool http_is_congested(const struct http_connection *http);
void http_finish(struct http_connection *http);

/* For a tunnel: the client reads an end after what was written, and may go on sending. */
void http_end_output(struct http_connection *http);
