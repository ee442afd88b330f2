/* mcp. */
#include <string.h>

#include "cli/client/line_stream.h"
#include "cli/commands.h"
#include "cli/image_file.h"
#include "cli/mcp/catalog.h"
#include "cli/mcp/server.h"
#include "cli/new_session.h"
#include "cli/print.h"

#define DEFAULT_ENVIRONMENT "cell"

static bool names_source(const struct invocation *call)
{
	return call->image || call->environment || call->bundle;
}

static int check_mcp(const struct invocation *call, struct error *err)
{
	if (call->idempotency_key)
		return error_set(
			err, ERROR_INVALID,
			"--idempotency-key does not apply: the session ends with the server");
	if (!call->attach_to)
		return names_source(call) ? new_session_check(call, err)
					  : image_file_check_platform(call, err);
	if (!names_source(call) && !call->platform && json_object_size(call->session) == 0 &&
	    json_object_size(call->env) == 0 && json_array_size(call->env_files) == 0)
		return 0;
	error_set(err, ERROR_INVALID, "--session names one whose settings are already made");
	return error_remedy(err, "give the other options to \"sessionctl create\"");
}

static int serve_existing(const struct invocation *call, struct error *err)
{
	struct url url;
	AUTO_JSON json_t *session = client_call(
		&call->client, "GET", url_init(&url, "/v1/sessions/*", call->attach_to), NULL, err);
	struct server_options server = { &call->client, json_text(session, "id", ""),
					 .tools = call->tools };

	if (!session)
		return -1;
	if (strcmp(json_text(session, "state", ""), "ended") == 0) {
		error_set(err, ERROR_SESSION_ENDED, "session %s has ended (%s)", server.session,
			  json_text(session, "end_reason", ""));
		return error_remedy(err, "create another, or leave out --session");
	}
	return server_run(&server, err);
}

static void *hold_session(struct invocation *call, struct error *err)
{
	struct url url;
	struct request request = { "POST", url_init(&url, "/v1/hold", NULL), NULL, call->session };

	return exchange_open(&call->client, &request, 200, err);
}

static int serve_new(struct invocation *call, struct error *err)
{
	if (!names_source(call))
		call->environment = DEFAULT_ENVIRONMENT;

	AUTO_EXCHANGE struct exchange *hold = new_session_request(call, hold_session, err);
	AUTO_JSON json_t *started = hold ? line_stream_next(hold, err) : NULL;
	if (!started)
		return -1;

	const json_t *session = json_object_get(started, "session");
	struct server_options server = { &call->client, json_text(session, "id", ""), hold,
					 call->tools };
	if (!call->quiet) {
		print_warnings(json_object_get(session, "warnings"));
		print_note("serving session %s; `sessionctl events %s` lists its calls",
			   server.session, server.session);
	}

	int outcome = server_run(&server, err);

	/* Closing `hold` would end it too, but this way it is gone when we exit. */
	struct error ignored;
	struct url url;
	call->client.start_manager = NULL;
	json_decref(client_call(&call->client, "DELETE",
				url_init(&url, "/v1/sessions/*", server.session), NULL, &ignored));
	return outcome;
}

static int command_mcp(struct invocation *call, struct error *err)
{
	return call->attach_to ? serve_existing(call, err) : serve_new(call, err);
}

const struct command commands_mcp[] = {
	{
		.name = "mcp",
		.option_sets = SET_MCP | SET_SESSION | SET_PLATFORM | SET_ENV | SET_QUIET,
		.check = check_mcp,
		.run = command_mcp,
		.summary = "Serve MCP tools that act in one session; by default, a cell",
		.examples = "sessionctl mcp\n"
			    "sessionctl mcp --tools sb_fetch --allow api.example.com\n"
			    "sessionctl mcp --tools --image debian --mount .:/work:cow\n"
			    "sessionctl mcp --tools --session job-7",
	},
	{ 0 },
};
