/* exec and run. */
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/exec_result.h"
#include "cli/new_session.h"
#include "cli/print.h"
#include "cli/terminal.h"

static int check_exec(const struct invocation *call, struct error *err)
{
	if (call->no_stdin && call->stdin_asked)
		return error_set(err, ERROR_INVALID, "-i and -n contradict each other");
	if (call->json && !call->background)
		return error_set(err, ERROR_INVALID,
				 "--json needs -d: otherwise the output is the command's own");
	return 0;
}

static int check_run(const struct invocation *call, struct error *err)
{
	return new_session_check(call, err) < 0 ? -1 : check_exec(call, err);
}

static int complete_exec(struct invocation *call, char *const *words, struct error *err)
{
	if (call->background)
		json_object_set_new(call->exec, "background", json_true());
	if (call->background && call->stdin_asked)
		json_object_set_new(call->exec, "open_stdin", json_true());
	if (call->terminal)
		json_object_set_new(call->exec, "terminal", terminal_describe());

	/* With no words, the manager runs the image's own command. */
	return *words ? arguments_store(call->exec, words, err) : 0;
}

/* Returns the reply's object for -d, and otherwise a stream. */
static void *start(const struct invocation *call, const struct url *url, const json_t *body,
		   struct error *err)
{
	if (call->background)
		return client_call(&call->client, "POST", url, body, err);
	return exec_stream_open(&call->client, url, body, err);
}

static int report_background(const struct invocation *call, const json_t *reply, const char *id_key,
			     struct error *err)
{
	if (!call->quiet) {
		print_warnings(json_object_get(reply, "warnings"));
		exec_result_print_notes(reply, false);
	}
	if (call->json)
		print_json(reply);

	/* A program that could not be started has its result already. */
	if (json_object_get(reply, "exit_code"))
		return exec_result_status(reply, err);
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
	struct attach_settings settings = {
		.terminal = call->terminal,
		.no_stdin = call->no_stdin,
		.quiet = call->quiet,
		.client = &call->client,
	};

	if (!started)
		return -1;
	return reply ? report_background(call, reply, id_key, err)
		     : exec_result_follow(stream, &settings, err);
}

static int command_exec(struct invocation *call, struct error *err)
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

	/* A bundle may ask for one, and give no size. */
	if (json_is_true(json_object_get(call->exec, "terminal")))
		json_object_set_new(call->exec, "terminal", terminal_describe());
	return start(call, url_init(&url, "/v1/run", NULL), body, err);
}

static int command_run(struct invocation *call, struct error *err)
{
	if (complete_exec(call, call->operands, err) < 0)
		return -1;
	return finish(call, new_session_request(call, post_run, err), "session", err);
}

const struct command commands_exec[] = {
	{
		.name = "exec",
		.operands = { "SESSION [--] COMMAND...", 2, SIZE_MAX },
		.option_sets = SET_EXEC | SET_ENV | SET_QUIET | SET_JSON,
		.runs_program = true,
		.passes_status = true,
		.check = check_exec,
		.run = command_exec,
		.summary = "Run a command in a session",
		.examples = "sessionctl exec job-7 -- curl https://api.example.com/\n"
			    "sessionctl exec -t job-7 bash\n"
			    "tar -c src | sessionctl exec --timeout 30s job-7 tar -x",
	},
	{ 0 },
};

const struct command commands_run[] = {
	{
		.name = "run",
		.operands = { "[--] [COMMAND...]", 0, SIZE_MAX },
		.option_sets =
			SET_SESSION | SET_PLATFORM | SET_EXEC | SET_ENV | SET_QUIET | SET_JSON,
		.runs_program = true,
		.passes_status = true,
		.check = check_run,
		.run = command_run,
		.summary = "Run a command in a session of its own: create, exec, destroy",
		.examples = "sessionctl run --image debian.tar.gz -- cat /etc/os-release\n"
			    "sessionctl run --image debian --mount .:/work:cow -w /work make test",
	},
	{ 0 },
};
