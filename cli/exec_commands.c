/* exec and run: building the request, and saying afterwards what stood in the command's way. */
#include "cli/arguments.h"
#include "cli/attach.h"
#include "cli/commands.h"
#include "cli/new_session.h"
#include "cli/print.h"
#include "cli/terminal.h"

int check_exec(const struct invocation *call, struct error *err)
{
	if (call->no_stdin && call->stdin_asked)
		return error_set(err, ERROR_INVALID, "-i and -n contradict each other");
	if (call->json && !call->background)
		return error_set(err, ERROR_INVALID,
				 "--json needs -d: otherwise the output is the command's own");
	return 0;
}

int check_run(const struct invocation *call, struct error *err)
{
	return check_create(call, err) < 0 ? -1 : check_exec(call, err);
}

static int complete_exec(struct invocation *call, char *const *words, struct error *err)
{
	if (call->background)
		json_object_set_new(call->exec, "background", json_true());
	if (call->terminal) {
		struct winsize size = terminal_size();

		json_object_set_new(
			call->exec, "terminal",
			json_pack("{sisi}", "rows", size.ws_row, "columns", size.ws_col));
	}
	return arguments_store(call->exec, words, err);
}

/* Returns the reply's object for -d, and otherwise a stream. */
static void *start(const struct invocation *call, const struct url *url, const json_t *body,
		   struct error *err)
{
	if (call->background)
		return client_call(&call->client, "POST", url, body, err);
	return exec_stream_open(&call->client, url, body, err);
}

static void note_hosts(json_t *notes, const json_t *hosts, const char *verb)
{
	json_t *entry;
	size_t i;

	json_array_foreach(hosts, i, entry) {
		char port[24] = "";
		char note[1024];

		if (json_whole(entry, "port") > 0)
			snprintf(port, sizeof(port), ":%lld", (long long)json_whole(entry, "port"));
		snprintf(note, sizeof(note), "%s %s%s: %s", verb, json_text(entry, "host", "?"),
			 port, json_text(entry, "reason", "no reason given"));
		json_object_set_new_nocheck(notes, note, json_null());
	}
}

static void print_notes(const json_t *result, bool mid_line)
{
	AUTO_JSON json_t *notes = json_object(); /* its keys: an ordered set */
	const char *note;
	json_t *value;
	size_t i;

	note_hosts(notes, json_object_get(result, "refused"), "refused");
	note_hosts(notes, json_object_get(result, "failed"), "could not reach");
	json_array_foreach(json_object_get(result, "notices"), i, value)
		json_object_set_new(notes, json_text(value, "message", NULL), json_null());

	if (mid_line && json_object_size(notes) > 0)
		fputc('\n', stderr);
	json_object_foreach(notes, note, value)
		print_note("%s", note);
}

static int exit_status_of(const json_t *result, struct error *err)
{
	json_t *code = json_object_get(result, "exit_code");
	json_int_t status = json_is_integer(code) ? json_integer_value(code) : -1;

	if (status < 0 || status > 255)
		return error_set(err, ERROR_INTERNAL, "the manager sent no exit status");
	return status;
}

static int follow(const struct invocation *call, struct exec_stream *stream, struct error *err)
{
	struct attach_settings settings = {
		.terminal = call->terminal,
		.no_stdin = call->no_stdin,
		.quiet = call->quiet,
	};
	struct attach_outcome outcome = { 0 };
	int failed = attach_run(stream, &settings, &outcome, err);
	AUTO_JSON json_t *result = outcome.result;

	if (!call->quiet)
		print_notes(result, outcome.mid_line);
	return failed ? -1 : exit_status_of(result, err);
}

static int report_background(const struct invocation *call, const json_t *reply, const char *id_key,
			     struct error *err)
{
	if (!call->quiet) {
		print_warnings(json_object_get(reply, "warnings"));
		print_notes(reply, false);
	}
	if (call->json)
		print_json(reply);

	/* A program that could not be started has its result already. */
	if (json_object_get(reply, "exit_code"))
		return exit_status_of(reply, err);
	if (!call->json)
		print_line(json_text(reply, id_key, ""));
	return STATUS_OK;
}

/* Takes over what start() returned. `id_key` names the id that -d prints. */
static int finish(const struct invocation *call, void *started, const char *id_key,
		  struct error *err)
{
	AUTO_JSON json_t *reply = call->background ? started : NULL;
	AUTO_EXEC_STREAM struct exec_stream *stream = call->background ? NULL : started;

	if (!started)
		return -1;
	return reply ? report_background(call, reply, id_key, err) : follow(call, stream, err);
}

int command_exec(struct invocation *call, struct error *err)
{
	struct url url;

	if (complete_exec(call, call->operands + 1, err) < 0)
		return -1;
	if (json_object_size(call->env) > 0)
		json_object_set(call->exec, "env", call->env);
	url_init(&url, "/v1/sessions/*/exec", call->operands[0]);
	return finish(call, start(call, &url, call->exec, err), "id", err);
}

static void *post_run(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *body = json_pack("{sOsO}", "session", call->session, "exec", call->exec);
	struct url url;

	return start(call, url_init(&url, "/v1/run", NULL), body, err);
}

int command_run(struct invocation *call, struct error *err)
{
	if (complete_exec(call, call->operands, err) < 0)
		return -1;
	return finish(call, new_session_request(call, post_run, err), "session", err);
}
