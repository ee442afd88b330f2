/* E2B's commands. Each outlives its client, so each is one of our background commands. */
#include <signal.h>

#include "runtime/api/e2b/e2b.h"
#include "runtime/api/e2b/operands.h"
#include "runtime/api/e2b/process_stream.h"
#include "runtime/manager/exec_background.h"
#include "runtime/manager/exec_survey.h"

struct message {
	json_t *process; /* what to start, or which one is meant */
	const char *program, *cwd;
	json_t *arguments, *env;
	uint64_t rows, columns; /* 0 for no terminal */
	bool open_input;
	int signal;
};

#define AT(member) offsetof(struct message, member)

static int read_size(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "rows", field_count, AT(rows) },
		{ "cols", field_count, AT(columns) },
		{ 0 },
	};

	return fields_read(value, fields, member, err);
}

static int read_terminal(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = { { "size", read_size, 0 }, { 0 } };
	const struct message *message = member;

	if (fields_read(value, fields, member, err) < 0)
		return -1;
	if (!message->rows || !message->columns || message->rows > UINT16_MAX ||
	    message->columns > UINT16_MAX)
		return error_set(err, ERROR_INVALID, "expected 1 to %d rows and cols", UINT16_MAX);
	return 0;
}

static int read_config(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "cmd", field_string, AT(program) },
		{ "args", field_strings, AT(arguments) },
		{ "envs", field_object, AT(env) },
		{ "cwd", field_string, AT(cwd) },
		{ 0 },
	};

	return fields_read(value, fields, member, err);
}

static int read_signal(json_t *value, void *member, struct error *err)
{
	static const char *const names[] = { "SIGNAL_SIGTERM", "SIGNAL_SIGKILL", NULL };
	json_int_t number = json_integer_value(value);
	int choice = number == SIGTERM || number == SIGKILL ? number == SIGKILL
							    : field_choice(value, names, err);

	*(int *)member = choice == 1 ? SIGKILL : SIGTERM;
	return choice < 0 ? -1 : 0;
}

static int read_deadline(const struct call *call, int64_t *ms, struct error *err)
{
	const char *text = http_header(http_request(call->http), "connect-timeout-ms");

	if (*text && (strlen(text) > 10 || call_parse_number(text, ms, err) < 0))
		return error_set(err, ERROR_INVALID, "Connect-Timeout-Ms: expected 1 to 10 digits");
	return 0;
}

/* As POST /v1/sessions/ID/exec would have it. */
static json_t *translate(const struct message *message, const char *user, struct error *err)
{
	AUTO_JSON json_t *argv = json_pack("[s*]", message->program);

	if (message->program && message->arguments &&
	    json_array_extend(argv, message->arguments) < 0)
		return json_built(NULL, err);
	return json_built(json_pack("{sO sO* ss* ss* sb sb}", "argv", argv, "env", message->env,
				    "cwd", message->cwd, "user", *user ? user : NULL, "open_stdin",
				    message->open_input, "background", true),
			  err);
}

static int serve_start(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "process", read_config, 0 },
		{ "pty", read_terminal, 0 },
		{ "stdin", field_bool, AT(open_input) },
		{ "tag", e2b_field_off, 0 },
		{ 0 },
	};
	CLEANUP(exec_request_release) struct exec_request request = { 0 };
	struct session *session = e2b_running_session(call, err);
	struct message message = { .open_input = true };
	char user[USER_MAX_LENGTH + 1];

	if (!session || fields_read(call->body, fields, &message, err) < 0 ||
	    e2b_read_user(call, user, err) < 0)
		return -1;

	AUTO_JSON json_t *document = translate(&message, user, err);
	if (!document || exec_request_parse(document, &request, err) < 0 ||
	    read_deadline(call, &request.timeout_ms, err) < 0)
		return -1;
	request.expands_home = e2b_is_in_home(request.cwd);
	request.terminal_size = message.rows << 16 | message.columns;
	return e2b_stream_start(call, session, &request, err);
}

static const struct field selector_only[] = { { "process", field_object, AT(process) }, { 0 } };

static int serve_connect(struct call *call, struct error *err)
{
	struct session *session = e2b_running_session(call, err);
	struct message message = { 0 };

	if (!session || fields_read(call->body, selector_only, &message, err) < 0)
		return -1;

	struct exec *exec = e2b_find_process(session, message.process, true, err);
	return exec ? e2b_stream_attach(call, session, exec, err) : -1;
}

static json_t *describe(const struct call *call, const struct session *session,
			const struct exec *exec, struct error *err)
{
	AUTO_JSON json_t *record =
		exec_background_show(call->manager, session_id(session), exec_id(exec), err);
	json_t *argv = json_object_get(record, "argv");
	AUTO_JSON json_t *program = json_incref(json_array_get(argv, 0));

	if (!record)
		return NULL;
	json_array_remove(argv, 0);
	return json_built(json_pack("{sI s{sO sO}}", "pid", (json_int_t)e2b_pid(exec), "config",
				    "cmd", program, "args", argv),
			  err);
}

static json_t *answer_list(struct call *call, struct error *err)
{
	struct session *session = e2b_running_session(call, err);
	AUTO_JSON json_t *processes = json_array();

	if (!session || !json_built(processes, err))
		return NULL;
	for (struct exec *exec = NULL; (exec = exec_next_background(session, exec));)
		if (exec_is_running(exec) &&
		    json_array_append_new(processes, describe(call, session, exec, err)) < 0)
			return json_built(NULL, err);
	return json_built(json_pack("{sO}", "processes", processes), err);
}

/* Reads the body into `message`, and returns the running command that it names. */
static struct exec *addressee(struct call *call, const struct field *fields,
			      struct message *message, struct session **session, struct error *err)
{
	*session = e2b_running_session(call, err);
	if (!*session || fields_read(call->body, fields, message, err) < 0)
		return NULL;
	return e2b_find_process(*session, message->process, false, err);
}

static json_t *answer_signal(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "process", field_object, AT(process) },
		{ "signal", read_signal, AT(signal) },
		{ 0 },
	};
	struct message message = { 0 };
	struct session *session;
	const struct exec *exec = addressee(call, fields, &message, &session, err);

	if (!exec ||
	    exec_send_signal(session, &call->caller, exec_id(exec), message.signal, err) < 0)
		return NULL;
	return json_built(json_object(), err);
}

static json_t *answer_update(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "process", field_object, AT(process) },
		{ "pty", read_terminal, 0 },
		{ 0 },
	};
	struct message message = { 0 };
	struct session *session;
	struct exec *exec = addressee(call, fields, &message, &session, err);

	if (!exec)
		return NULL;
	if (message.rows)
		exec_resize(exec, message.rows << 16 | message.columns);
	return json_built(json_object(), err);
}

static json_t *answer_close_input(struct call *call, struct error *err)
{
	struct message message = { 0 };
	struct session *session;
	struct exec *exec = addressee(call, selector_only, &message, &session, err);

	if (!exec)
		return NULL;
	exec_end_input(exec);
	return json_built(json_object(), err);
}

#define PROCESS(method) "POST", "/process.Process/" method, AUTHORITY_USE

const struct route e2b_routes_processes[] = {
	{ PROCESS("Start"), BODY_ENVELOPE, .serve = serve_start },
	{ PROCESS("Connect"), BODY_ENVELOPE, .serve = serve_connect },
	{ PROCESS("List"), BODY_NONE, .answer = answer_list },
	{ PROCESS("SendSignal"), BODY_JSON, .answer = answer_signal },
	{ PROCESS("Update"), BODY_JSON, .answer = answer_update },
	{ PROCESS("CloseStdin"), BODY_JSON, .answer = answer_close_input },
	{ 0 },
};
