#include "runtime/api/e2b/process_stream.h"

#include <signal.h>

#include "runtime/api/e2b/operands.h"
#include "runtime/api/e2b/reply.h"
#include "runtime/manager/base64.h"
#include "runtime/manager/exec_background.h"

/* Clients and proxies give up on a stream that stays silent. */
#define KEEPALIVE_MS 20000

struct stream {
	struct http_connection *http;
	struct session *session; /* while attached */
	struct exec_attachment attachment;
	struct wakeup keepalive;
	uint32_t pid;
	bool terminal, mid_line;
};

static void send_event(const struct stream *stream, const char *kind, json_t *details)
{
	e2b_stream_send(stream->http, json_pack("{s{so}}", "event", kind, details));
}

static void on_keepalive(void *context)
{
	struct stream *stream = context;

	if (!http_is_congested(stream->http))
		send_event(stream, "keepalive", json_object());
	wakeup_after(&stream->keepalive, KEEPALIVE_MS);
}

static void on_started(void *context)
{
	struct stream *stream = context;

	if (http_reply_has_begun(stream->http))
		return;
	send_event(stream, "start", json_pack("{sI}", "pid", (json_int_t)stream->pid));
	wakeup_after(&stream->keepalive, KEEPALIVE_MS);
}

static void send_data(const struct stream *stream, const char *name, const char *data,
		      size_t length)
{
	send_event(stream, "data", json_pack("{so}", name, base64_encode(data, length)));
}

static void on_output(void *context, int number, const char *data, size_t length)
{
	struct stream *stream = context;
	const char *name = number == STDERR_FILENO ? "stderr" : "stdout";

	on_started(stream);
	if (number == STDERR_FILENO && length)
		stream->mid_line = data[length - 1] != '\n';
	send_data(stream, stream->terminal ? "pty" : name, data, length);
	exec_hold_output(&stream->attachment, http_is_congested(stream->http));
}

/* E2B's result has no place for these, and standard error is what an agent gets to read. */
PRINTF(2, 3) static void note(struct stream *stream, const char *format, ...)
{
	char text[1024], line[sizeof(text) + 16];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	send_data(stream, "stderr", line,
		  snprintf(line, sizeof(line), "%ssessiond: %s\n", stream->mid_line ? "\n" : "",
			   text));
	stream->mid_line = false;
}

static void note_hosts(struct stream *stream, const json_t *hosts, const char *verb)
{
	json_t *entry;
	size_t i;

	json_array_foreach(hosts, i, entry) {
		char port[24] = "";

		if (json_whole(entry, "port") > 0)
			snprintf(port, sizeof(port), ":%jd", (intmax_t)json_whole(entry, "port"));
		note(stream, "%s %s%s: %s", verb, json_text(entry, "host", "?"), port,
		     json_text(entry, "reason", "no reason given"));
	}
}

/* Returns Connect's code if the command did not get to end by itself. */
static const char *interruption(const struct stream *stream, const json_t *result,
				struct error *err)
{
	if (json_is_true(json_object_get(result, "timed_out"))) {
		error_set(err, ERROR_LIMIT, "the command timed out, and was killed");
		return "deadline_exceeded";
	}
	if (json_whole(result, "signal") == SIGKILL &&
	    session_check_alive(stream->session, err) < 0)
		return "unavailable";
	return NULL;
}

static void on_done(void *context, json_t *result, const struct error *failure)
{
	struct stream *stream = context;
	int code = json_whole(result, "exit_code");
	struct error err;
	const char *cut = interruption(stream, result, &err);
	char status[32];
	json_t *notice;
	size_t i;

	if (!result || cut) {
		e2b_stream_end(stream->http, cut, cut ? &err : failure);
		return;
	}
	on_started(stream);
	note_hosts(stream, json_object_get(result, "refused"), "refused");
	note_hosts(stream, json_object_get(result, "failed"), "could not reach");
	json_array_foreach(json_object_get(result, "notices"), i, notice)
		note(stream, "%s", json_text(notice, "message", ""));
	snprintf(status, sizeof(status), "exit status %d", code);
	send_event(stream, "end",
		   json_pack("{si sb ss ss*}", "exitCode", code, "exited",
			     !json_whole(result, "signal"), "status", status, "error",
			     code ? status : NULL));
	e2b_stream_end(stream->http, NULL, NULL);
}

static void on_drained(void *context)
{
	struct stream *stream = context;

	exec_hold_output(&stream->attachment, false);
}

static void on_close(void *context)
{
	struct stream *stream = context;

	wakeup_stop(&stream->keepalive);
	exec_detach(&stream->attachment);
}

static struct stream *stream_new(struct call *call, struct session *session, bool terminal,
				 struct error *err)
{
	static const struct exec_hooks exec_hooks = { on_started, on_output, NULL, on_done };
	static const struct http_hooks hooks = { .on_drained = on_drained, .on_close = on_close };
	struct stream *stream = call_defer(call, &hooks, sizeof(*stream), err);

	if (!stream)
		return NULL;
	stream->http = call->http;
	stream->session = session;
	stream->terminal = terminal;
	stream->attachment = (struct exec_attachment){ .hooks = &exec_hooks, .context = stream };
	wakeup_init(&stream->keepalive, call->service->base, on_keepalive, stream);
	return stream;
}

int e2b_stream_start(struct call *call, struct session *session, const struct exec_request *request,
		     struct error *err)
{
	struct stream *stream = stream_new(call, session, request->terminal_size, err);

	if (!stream || exec_start(session, &call->caller, request, &stream->attachment, err) < 0)
		return -1;
	stream->pid = e2b_pid(stream->attachment.exec);
	return 0;
}

int e2b_stream_attach(struct call *call, struct session *session, struct exec *exec,
		      struct error *err)
{
	AUTO_JSON json_t *record =
		exec_background_show(call->manager, session_id(session), exec_id(exec), err);
	struct stream *stream =
		record ? stream_new(call, session,
				    json_is_true(json_object_get(record, "terminal")), err)
		       : NULL;

	if (!stream)
		return -1;
	stream->pid = e2b_pid(exec);
	return exec_attach(exec, &stream->attachment, err);
}
