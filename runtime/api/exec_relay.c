#include "runtime/api/exec_relay.h"

#include "runtime/base/frame.h"

static void on_started(void *context)
{
	struct exec_relay *relay = context;
	const struct session *session = relay->watch.session;
	AUTO_JSON json_t *details =
		json_pack("{ss ss sO*}", "id", exec_id(relay->reply.attachment.exec), "session",
			  session_id(session), "warnings",
			  relay->owns_session ? session_warnings(session) : NULL);

	/* The session now lasts as long as its command, not its client. */
	if (relay->request.background)
		relay->owns_session = false;
	if (relay->style->started)
		relay->style->started(&relay->reply, details);
}

static void on_output(void *context, int stream, const char *data, size_t length)
{
	struct exec_relay *relay = context;

	if (relay->style->output)
		relay->style->output(&relay->reply, stream, data, length);
	exec_hold_output(&relay->reply.attachment, http_is_congested(relay->call->http));
}

static void on_consumed(void *context, size_t length)
{
	struct exec_relay *relay = context;

	if (!relay->style->consumed)
		return;

	/* Acknowledgements are output too, and pile up for a client that only sends. */
	relay->style->consumed(&relay->reply, length);
	exec_hold_output(&relay->reply.attachment, http_is_congested(relay->call->http));
}

static void finish_if_due(struct exec_relay *relay)
{
	if (!relay->done ||
	    (relay->owns_session && session_phase(relay->watch.session) != SESSION_ENDED))
		return;
	if (relay->result || http_reply_has_begun(relay->call->http))
		relay->style->finish(&relay->reply, relay->result, &relay->failure);
	else
		http_reply_error(relay->call->http, &relay->failure);
	session_unwatch(&relay->watch);
}

static void on_done(void *context, json_t *result, const struct error *err)
{
	struct exec_relay *relay = context;

	relay->done = true;
	relay->result = json_incref(result);
	if (!result)
		relay->failure = *err;
	if (relay->owns_session)
		session_end(relay->watch.session, &relay->call->caller,
			    result ? END_COMMAND_FINISHED : END_FAILED);
	finish_if_due(relay);
}

static void on_session_change(void *context)
{
	struct exec_relay *relay = context;
	struct session *session = relay->watch.session;
	struct error err;

	if (relay->launched || session_phase(session) == SESSION_STARTING) {
		finish_if_due(relay);
		return;
	}
	relay->launched = true;
	if (session_check_running(session, &err) < 0 ||
	    (json_array_size(relay->request.argv) == 0 &&
	     session_default_command(session, relay->request.argv, &err) < 0) ||
	    exec_start(session, &relay->call->caller, &relay->request, &relay->reply.attachment,
		       &err) < 0)
		on_done(relay, NULL, &err);
	exec_request_release(&relay->request);
}

static void on_input(void *context, struct evbuffer *input, bool ended)
{
	struct exec_relay *relay = context;

	if (relay->style->input)
		relay->style->input(&relay->reply, input, ended);
}

static void on_drained(void *context)
{
	struct exec_relay *relay = context;

	exec_hold_output(&relay->reply.attachment, false);
}

static void on_close(void *context)
{
	struct exec_relay *relay = context;

	exec_reply_release(&relay->reply);
	if (relay->owns_session && relay->watch.session)
		session_end(relay->watch.session, &relay->call->caller, END_CLIENT_GONE);
	session_unwatch(&relay->watch);
	exec_request_release(&relay->request);
	json_decref(relay->result);
}

struct exec_relay *exec_relay_new(struct call *call, struct error *err)
{
	static const struct exec_hooks exec_hooks = { on_started, on_output, on_consumed, on_done };
	static const struct http_hooks http_hooks = {
		.on_input = on_input,
		.window = FRAME_HEADER_SIZE + FRAME_MAX_PAYLOAD,
		.on_drained = on_drained,
		.on_close = on_close,
	};
	const struct exec_style *style = exec_style_choose(http_request(call->http), err);
	struct exec_relay *relay =
		style ? call_defer(call, &http_hooks, sizeof(*relay), err) : NULL;

	if (!relay)
		return NULL;
	relay->call = call;
	relay->style = style;
	relay->reply.http = call->http;
	relay->reply.caller = &call->caller;
	relay->reply.ticket = &call->ticket;
	relay->reply.attachment =
		(struct exec_attachment){ .hooks = &exec_hooks, .context = relay };
	return relay;
}

int exec_relay_prepare(struct exec_relay *relay, json_t *document, struct error *err)
{
	if ((relay->owns_session ? exec_request_parse_for_run
				 : exec_request_parse)(document, &relay->request, err) < 0)
		return -1;
	relay->reply.base64 = relay->request.base64;
	if (relay->style == &exec_style_frames && !relay->request.input)
		relay->request.open_input = true;
	if (relay->style == &exec_style_buffered && relay->request.background)
		relay->style = &exec_style_background;
	if (relay->request.open_input && !relay->request.background &&
	    relay->style != &exec_style_frames) {
		error_set(err, ERROR_INVALID, "open_stdin: nothing could send more input");
		return error_remedy(err, "run the command in the background, or use Upgrade");
	}
	return 0;
}

void exec_relay_launch(struct exec_relay *relay, struct session *session)
{
	session_watch(&relay->watch, session, on_session_change, relay);
}

int exec_relay_attach(struct exec_relay *relay, struct session *session, struct exec *exec,
		      struct error *err)
{
	relay->launched = true;
	session_watch(&relay->watch, session, on_session_change, relay);
	return exec_attach(exec, &relay->reply.attachment, err);
}
