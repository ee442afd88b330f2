#include "runtime/manager/file_operation.h"

#include <event2/buffer.h>

#include "runtime/base/text.h"
#include "runtime/init/builtin_protocol.h"
#include "runtime/init/protocol.h"
#include "runtime/manager/events.h"
#include "runtime/manager/exec.h"
#include "runtime/manager/file_reply.h"

struct file_operation {
	const struct file_hooks *hooks;
	void *context;
	struct session *session; /* while attached */
	struct exec_attachment attachment;
	char id[IDENTIFIER_SIZE];
	enum file_verb verb;
	size_t limit;
	bool download_began;
	bool overflowed;
	struct evbuffer *records, *failure;
};

static void keep(struct file_operation *operation, struct evbuffer *buffer, size_t most,
		 const char *data, size_t length)
{
	if (evbuffer_get_length(buffer) + length > most || evbuffer_add(buffer, data, length) < 0)
		operation->overflowed = true;
}

static void on_output(void *context, int stream, const char *data, size_t length)
{
	struct file_operation *operation = context;

	if (stream == STDERR_FILENO) {
		keep(operation, operation->failure, sizeof(struct exec_failure), data, length);
	} else if (!file_verb_downloads(operation->verb)) {
		keep(operation, operation->records, (size_t)BUILTIN_MAX_RECORDS, data, length);
	} else {
		operation->download_began = true;
		operation->hooks->on_data(operation->context, data, length);
	}
}

static void on_consumed(void *context, size_t length)
{
	const struct file_operation *operation = context;

	operation->hooks->on_writable(operation->context);
}

static int check_result(const struct file_operation *operation, const json_t *result,
			struct error *err)
{
	size_t said = evbuffer_get_length(operation->failure);

	if (operation->overflowed)
		return file_reply_failure(NULL, 0, err);
	if (said)
		return file_reply_failure((char *)evbuffer_pullup(operation->failure, -1), said,
					  err);
	if (json_whole(result, "exit_code") == 0)
		return 0;
	if (session_phase(operation->session) >= SESSION_ENDING)
		return session_check_running(operation->session, err);
	if (json_is_true(json_object_get(result, "oom_killed"))) {
		error_set(err, ERROR_LIMIT,
			  "the operation was killed at the session's memory limit");
		return error_remedy(err, "end some of the session's processes");
	}
	error_set(err, ERROR_CONFLICT, "the operation's process ended with status %jd",
		  (intmax_t)json_whole(result, "exit_code"));
	return error_remedy(err, "try again; a process in the session may have killed it");
}

static int read_answer(const struct file_operation *operation, json_t **answer, struct error *err)
{
	size_t length = evbuffer_get_length(operation->records);
	const char *records = length ? (char *)evbuffer_pullup(operation->records, -1) : "";

	if (file_verb_downloads(operation->verb))
		return 0;
	if (!records)
		return error_sys(err, "cannot hold the answer");
	*answer = operation->verb == FILE_LIST
			  ? file_reply_list(records, length, operation->limit, err)
			  : file_reply_entry(records, length, err);
	return *answer ? 0 : -1;
}

static void on_done(void *context, json_t *result, const struct error *failure)
{
	const struct file_operation *operation = context;
	AUTO_JSON json_t *answer = NULL;
	struct error err;

	if (result && (check_result(operation, result, &err) < 0 ||
		       read_answer(operation, &answer, &err) < 0))
		failure = &err;

	/* The reply has no place left for the cause. */
	if (failure && operation->download_began)
		events_note(operation->session, NULL, "file.cut",
			    json_pack("{ss ss}", "operation", operation->id, "reason",
				      failure->message));
	operation->hooks->on_done(operation->context, answer, failure);
}

static int launch(struct file_operation *operation, const struct caller *caller,
		  const struct file_request *request, struct error *err)
{
	CLEANUP(exec_request_release) struct exec_request command = { 0 };

	if (!operation->records || !operation->failure)
		return error_sys(err, "cannot hold the request");
	if (file_request_prepare(request, &command, err) < 0 ||
	    exec_start(operation->session, caller, &command, &operation->attachment, err) < 0)
		return -1;
	text_copy(operation->id, sizeof(operation->id), exec_id(operation->attachment.exec));
	return 0;
}

struct file_operation *file_operation_start(struct session *session, const struct caller *caller,
					    const struct file_request *request,
					    const struct file_hooks *hooks, void *context,
					    struct error *err)
{
	static const struct exec_hooks exec_hooks = { .on_output = on_output,
						      .on_consumed = on_consumed,
						      .on_done = on_done };
	struct file_operation *operation = malloc(sizeof(*operation));

	if (!operation) {
		error_sys(err, "cannot hold the request");
		return NULL;
	}
	*operation = (struct file_operation){
		.hooks = hooks,
		.context = context,
		.session = session,
		.attachment = { .hooks = &exec_hooks, .context = operation },
		.verb = request->verb,
		.limit = request->page.limit,
		.records = evbuffer_new(),
		.failure = evbuffer_new(),
	};
	if (launch(operation, caller, request, err) == 0)
		return operation;
	file_operation_close(operation);
	return NULL;
}

size_t file_operation_room(const struct file_operation *operation)
{
	const struct exec *exec = operation->attachment.exec;
	const size_t window = (size_t)EXEC_INPUT_WINDOW;

	return exec && exec_input_backlog(exec) < window ? window - exec_input_backlog(exec) : 0;
}

int file_operation_write(struct file_operation *operation, const void *data, size_t length,
			 struct error *err)
{
	return exec_write(operation->attachment.exec, data, length, err);
}

void file_operation_end_input(struct file_operation *operation)
{
	if (operation->attachment.exec)
		exec_end_input(operation->attachment.exec);
}

void file_operation_hold(struct file_operation *operation, bool hold)
{
	exec_hold_output(&operation->attachment, hold);
}

void file_operation_close(struct file_operation *operation)
{
	if (!operation)
		return;
	exec_detach(&operation->attachment);
	if (operation->records)
		evbuffer_free(operation->records);
	if (operation->failure)
		evbuffer_free(operation->failure);
	free(operation);
}
