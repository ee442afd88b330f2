/* Input for a command, in one message or a stream of them. It goes no faster than it is read. */
#include <event2/buffer.h>
#include <sys/param.h>

#include "runtime/api/e2b/e2b.h"
#include "runtime/api/e2b/envelope.h"
#include "runtime/api/e2b/operands.h"
#include "runtime/api/e2b/reply.h"
#include "runtime/api/json_body.h"
#include "runtime/base/units.h"
#include "runtime/manager/base64.h"
#include "runtime/manager/exec_survey.h"

#define MAX_BACKLOG ((size_t)256 * 1024)

/* Of a stream. Beside its base64 a message holds only a few values, and each costs memory. */
#define MAX_MESSAGE ((size_t)2 * MIB)
#define MAX_VALUES 16

struct feed {
	struct call *call;
	bool is_stream, has_process;
	struct exec_attachment attachment;
	json_t *bytes; /* or NULL */
	size_t written;
};

static int not_taken(struct error *err)
{
	error_set(err, ERROR_CONFLICT, "the command's input is closed");
	return error_remedy(err, "start it with stdin: true, and send all before closeStdin()");
}

static int read_process(json_t *value, void *member, struct error *err)
{
	struct feed *feed = member;
	struct session *session = e2b_running_session(feed->call, err);
	struct exec *exec = session ? e2b_find_process(session, value, false, err) : NULL;

	if (!exec)
		return -1;
	if (feed->has_process)
		return error_set(err, ERROR_INVALID, "the stream has started already");
	feed->has_process = true;
	return exec_attach(exec, &feed->attachment, err);
}

static int read_bytes(json_t *value, void *member, struct error *err)
{
	struct feed *feed = member;

	if (!json_is_string(value) || feed->bytes)
		return error_set(err, ERROR_INVALID, "expected one string of base64");
	feed->bytes = base64_decode(value, err);
	feed->written = 0;
	return feed->bytes ? 0 : -1;
}

static int read_input(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "stdin", read_bytes, 0 },
		{ "pty", read_bytes, 0 },
		{ 0 },
	};

	return fields_read(value, fields, member, err);
}

static int read_message(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "process", read_process, 0 },
		{ "input", read_input, 0 },
		{ 0 },
	};

	return fields_read(value, fields, member, err);
}

/* Leaves `bytes` set if some must wait. */
static int write_pending(struct feed *feed, struct error *err)
{
	struct exec *exec = feed->attachment.exec;

	if (!feed->has_process)
		return error_set(err, ERROR_INVALID, "no process is named");
	if (!feed->bytes)
		return 0;
	if (!exec || !exec_takes_input(exec))
		return not_taken(err);

	size_t left = json_string_length(feed->bytes) - feed->written;
	size_t length = MIN(left, MAX_BACKLOG - MIN(MAX_BACKLOG, exec_input_backlog(exec)));

	if (exec_write(exec, json_string_value(feed->bytes) + feed->written, length, err) < 0)
		return -1;
	feed->written += length;
	if (length == left)
		json_decref(take_ptr(&feed->bytes));
	return 0;
}

static void go_on(void *context)
{
	struct feed *feed = context;
	struct http_connection *http = feed->call->http;
	struct error err;

	if (http_reply_has_begun(http))
		return;
	if (feed->is_stream)
		http_resume_input(http);
	else if (write_pending(feed, &err) < 0)
		http_reply_error(http, &err);
	else if (!feed->bytes)
		http_reply(http, 200, "application/json", "{}", 2);
}

static void on_consumed(void *context, size_t length)
{
	go_on(context);
}

static void on_done(void *context, json_t *result, const struct error *err)
{
	go_on(context);
}

/* Returns 1 if it took one. */
static int take_message(struct feed *feed, struct evbuffer *input, struct error *err)
{
	static const struct field fields[] = {
		{ "start", read_message, 0 },
		{ "data", read_message, 0 },
		{ "keepalive", e2b_field_off, 0 },
		{ 0 },
	};
	struct tenant_ticket *ticket = &feed->call->ticket;
	size_t held = evbuffer_get_length(input);
	uint8_t header[ENVELOPE_HEADER_SIZE] = { 0 };

	if (held > ticket->bytes && tenant_charge(ticket, held - ticket->bytes, err) < 0)
		return -1;
	evbuffer_copyout(input, header, sizeof(header));

	ssize_t size = envelope_measure(header, held, MAX_MESSAGE, err);
	if (size <= 0)
		return size;

	const char *text = (char *)evbuffer_pullup(input, size);
	size_t length = size;
	if (!text)
		return error_sys(err, "cannot hold the request");
	if (envelope_unwrap(&text, &length, err) < 0)
		return -1;

	AUTO_JSON json_t *message = json_body_parse(text, length, MAX_VALUES, err);
	evbuffer_drain(input, size);
	return message && fields_read(message, fields, feed, err) == 0 ? 1 : -1;
}

static int follow_stream(struct feed *feed, struct evbuffer *input, bool ended, struct error *err)
{
	for (int taken = 1; taken;) {
		if (feed->bytes && write_pending(feed, err) < 0)
			return -1;
		if (feed->bytes)
			return 0;
		taken = take_message(feed, input, err);
		if (taken < 0)
			return -1;
	}
	if (!ended)
		return 0;
	if (evbuffer_get_length(input) > 0)
		return error_set(err, ERROR_INVALID, "the body ends inside a Connect message");
	e2b_stream_send(feed->call->http, json_object());
	e2b_stream_end(feed->call->http, NULL, NULL);
	return 0;
}

static void on_input(void *context, struct evbuffer *input, bool ended)
{
	struct feed *feed = context;
	struct error err;

	if (!http_reply_has_begun(feed->call->http) && follow_stream(feed, input, ended, &err) < 0)
		http_reply_error(feed->call->http, &err);
}

static void on_close(void *context)
{
	struct feed *feed = context;

	exec_detach(&feed->attachment);
	json_decref(feed->bytes);
}

static int serve(struct call *call, struct error *err)
{
	static const struct exec_hooks exec_hooks = { go_on, NULL, on_consumed, on_done };
	static const struct http_hooks single = { .on_close = on_close };
	static const struct http_hooks streaming = { .on_input = on_input,
						     .window = ENVELOPE_HEADER_SIZE + MAX_MESSAGE,
						     .on_close = on_close };
	struct feed *feed =
		e2b_running_session(call, err)
			? call_defer(call, call->body ? &single : &streaming, sizeof(*feed), err)
			: NULL;

	if (!feed)
		return -1;
	feed->call = call;
	feed->is_stream = !call->body;
	feed->attachment = (struct exec_attachment){ .hooks = &exec_hooks, .context = feed };
	if (call->body && read_message(call->body, feed, err) < 0)
		return -1;
	go_on(feed);
	return 0;
}

const struct route e2b_routes_input[] = {
	{ "POST", "/process.Process/SendInput", AUTHORITY_USE, BODY_JSON, .serve = serve },
	{ "POST", "/process.Process/StreamInput", AUTHORITY_USE, BODY_RAW, .serve = serve },
	{ 0 },
};
