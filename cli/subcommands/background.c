/* execs, attach, wait and signal: going back to commands that run in the background. */
#include <string.h>

#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/exec_result.h"
#include "cli/records.h"

static struct url *exec_url(struct url *url, const struct invocation *call, const char *rest)
{
	url_init(url, "/v1/sessions/*/execs", call->operands[0]);
	url_add_route(url, "/*", call->operands[1]);
	url_add_route(url, rest, NULL);
	return url;
}

static const char *cell_status(const json_t *exec, const char *key, char out[CELL_SIZE])
{
	const json_t *result = json_object_get(exec, key);

	return json_is_object(result) ? cell_count(result, "exit_code", out) : "";
}

static int command_execs(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "ID", "id", NULL },
		{ "STATE", "state", NULL },
		{ "STATUS", "result", cell_status },
		{ "STARTED", "started_at", cell_time },
		{ "COMMAND", "argv", cell_words },
		{ 0 },
	};
	struct url url;

	return records_list(call, url_init(&url, "/v1/sessions/*/execs", call->operands[0]),
			    columns, err);
}

/* Input is for a command that takes it, and our keys go raw to one that has a terminal. */
static int plan_input(const struct invocation *call, const struct url *url,
		      struct attach_settings *settings, struct error *err)
{
	AUTO_JSON json_t *exec = client_call(&call->client, "GET", url, NULL, err);

	if (!exec)
		return -1;
	if (!json_is_true(json_object_get(exec, "open_stdin"))) {
		error_set(err, ERROR_CONFLICT, "that command takes no input");
		return error_remedy(err, "attach without -i, or start it with -d and -i or -t");
	}
	settings->no_stdin = false;
	settings->terminal = json_is_true(json_object_get(exec, "terminal"));
	return 0;
}

static int command_attach(struct invocation *call, struct error *err)
{
	struct attach_settings settings = { .visiting = true,
					    .no_stdin = true,
					    .quiet = call->quiet };
	struct url url;

	exec_url(&url, call, "");
	if (call->stdin_asked && plan_input(call, &url, &settings, err) < 0)
		return -1;

	AUTO_EXEC_STREAM struct exec_stream *stream =
		exec_stream_open(&call->client, &url, NULL, err);
	return stream ? exec_result_follow(stream, &settings, err) : -1;
}

/* A record has the result for as long as it is kept, even once the session has ended. */
static json_t *await_result(const struct invocation *call, struct error *err)
{
	struct url url;
	AUTO_JSON json_t *exec =
		client_call(&call->client, "GET", exec_url(&url, call, ""), NULL, err);

	if (!exec || json_is_object(json_object_get(exec, "result")))
		return json_incref(json_object_get(exec, "result"));
	url_add_query(&url, "wait", "true");

	json_t *result = client_call(&call->client, "GET", &url, NULL, err);
	json_object_del(result, "stdout");
	json_object_del(result, "stderr");
	json_object_del(result, "truncated");
	return result;
}

static int command_wait(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *result = await_result(call, err);

	if (!result)
		return -1;
	if (call->json)
		print_json(result);
	if (!call->quiet)
		exec_result_print_notes(result, false);
	return exec_result_status(result, err);
}

static int command_signal(struct invocation *call, struct error *err)
{
	const char *name = call->operands[2] ? call->operands[2] : "TERM";
	bool is_number = !name[strspn(name, "0123456789")];
	AUTO_JSON json_t *body = json_pack("{so}", "signal",
					   is_number ? json_integer(strtoll(name, NULL, 10))
						     : json_from_bytes(name, strlen(name)));
	struct url url;
	AUTO_JSON json_t *sent = json_built(body, err)
					 ? client_call(&call->client, "POST",
						       exec_url(&url, call, "/signal"), body, err)
					 : NULL;

	return sent ? STATUS_OK : -1;
}

const struct command commands_background[] = {
	{
		.name = "execs",
		.operands = { "SESSION", 1, 1 },
		.option_sets = SET_JSON,
		.run = command_execs,
		.summary = "List a session's background commands",
		.examples = "sessionctl execs job-7",
	},
	{
		.name = "attach",
		.operands = { "SESSION EXEC", 2, 2 },
		.option_sets = SET_ATTACH | SET_QUIET,
		.passes_status = true,
		.run = command_attach,
		.summary = "Follow a background command's output; leaving does not end it",
		.examples = "sessionctl attach job-7 $(sessionctl exec -d job-7 make)",
	},
	{
		.name = "wait",
		.operands = { "SESSION EXEC", 2, 2 },
		.option_sets = SET_QUIET | SET_JSON,
		.passes_status = true,
		.run = command_wait,
		.summary = "Wait for a background command, and exit with its status",
		.examples = "sessionctl wait job-7 $exec",
	},
	{
		.name = "signal",
		.operands = { "SESSION EXEC [SIGNAL]", 2, 3 },
		.run = command_signal,
		.summary = "Send a command a signal, TERM by default",
		.examples = "sessionctl signal job-7 $exec KILL",
	},
	{ 0 },
};
