/* Tunnels to servers inside a session. */
#include "runtime/api/routes.h"

#include <event2/buffer.h>

#include "runtime/manager/port.h"

#define PORT_PROTOCOL "sessiond-port/1"

struct tunnel {
	struct http_connection *http;
	struct port *port;
	bool input_ended, output_ended;
};

static void finish_if_due(const struct tunnel *tunnel)
{
	if (tunnel->input_ended && tunnel->output_ended)
		http_finish(tunnel->http);
}

static void on_writable(void *context)
{
	const struct tunnel *tunnel = context;

	http_begin_upgrade(tunnel->http, PORT_PROTOCOL);
	http_resume_input(tunnel->http);
}

static void on_output(void *context, const char *data, size_t length)
{
	struct tunnel *tunnel = context;

	if (length > 0) {
		http_write(tunnel->http, data, length);
		port_hold_output(tunnel->port, http_is_congested(tunnel->http));
		return;
	}
	tunnel->output_ended = true;
	http_end_output(tunnel->http);
	finish_if_due(tunnel);
}

static void on_failed(void *context, const struct error *err)
{
	const struct tunnel *tunnel = context;

	http_reply_error(tunnel->http, err);
}

static void on_input(void *context, struct evbuffer *input, bool ended)
{
	struct tunnel *tunnel = context;
	struct evbuffer_iovec part;

	if (!http_reply_has_begun(tunnel->http))
		return;
	while (evbuffer_get_length(input) > 0) {
		evbuffer_peek(input, -1, NULL, &part, 1);

		size_t taken = port_write(tunnel->port, part.iov_base, part.iov_len);
		evbuffer_drain(input, taken);
		if (taken < part.iov_len)
			return;
	}
	if (ended && !tunnel->input_ended) {
		tunnel->input_ended = true;
		port_end_input(tunnel->port);
		finish_if_due(tunnel);
	}
}

static void on_drained(void *context)
{
	const struct tunnel *tunnel = context;

	port_hold_output(tunnel->port, false);
}

static void on_close(void *context)
{
	const struct tunnel *tunnel = context;

	port_close(tunnel->port);
}

static int read_request(const struct call *call, int64_t *number, struct error *err)
{
	const struct http_head *head = http_request(call->http);

	if (call_parse_number(call->operands[1], number, err) < 0 || *number < 1 ||
	    *number > UINT16_MAX)
		return error_set(err, ERROR_INVALID, "expected a port from 1 to %d, not \"%s\"",
				 UINT16_MAX, call->operands[1]);
	if (http_header_has(head, "upgrade", PORT_PROTOCOL) &&
	    http_header_has(head, "connection", "upgrade"))
		return 0;
	error_set(err, ERROR_INVALID, "this route needs an upgrade");
	return error_remedy(err, "send \"Connection: Upgrade\" and \"Upgrade: " PORT_PROTOCOL
				 "\", or use `sessionctl port`");
}

static int serve_port(struct call *call, struct error *err)
{
	static const struct port_hooks port_hooks = { on_writable, on_output, on_failed };
	static const struct http_hooks http_hooks = { .on_input = on_input,
						      .window = HTTP_HIGH_WATER,
						      .is_tunnel = true,
						      .on_drained = on_drained,
						      .on_close = on_close };
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);
	int64_t number;

	if (!session || read_request(call, &number, err) < 0)
		return -1;

	struct tunnel *tunnel = call_defer(call, &http_hooks, sizeof(*tunnel), err);
	if (!tunnel)
		return -1;
	tunnel->http = call->http;
	tunnel->port = port_open(session, &call->caller, number, &port_hooks, tunnel, err);
	return tunnel->port ? 0 : -1;
}

const struct route routes_ports[] = {
	{ "GET", "/v1/sessions/*/ports/*", AUTHORITY_USE, .serve = serve_port },
	{ 0 },
};
