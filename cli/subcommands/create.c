/* create. */
#include <signal.h>

#include "cli/commands.h"
#include "cli/fixture.h"
#include "cli/new_session.h"
#include "cli/print.h"

static void *post_session(struct invocation *call, struct error *err)
{
	struct url url;

	url_init(&url, "/v1/sessions", NULL);
	url_add_query(&url, "brief", call->json ? NULL : "true");

	json_t *session = client_call(&call->client, "POST", &url, call->session, err);
	if (session || !client_was_not_understood(err))
		return session;

	/* An older manager's whole reply serves as well. */
	return client_call(&call->client, "POST", url_init(&url, "/v1/sessions", NULL),
			   call->session, err);
}

static int command_create(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *session = new_session_request(call, post_session, err);
	struct error ignored;
	struct url url;

	if (!session || fixture_confirm_session(call, session, err) < 0)
		return -1;
	signal(SIGPIPE, SIG_IGN);
	if (!call->quiet)
		print_warnings(json_object_get(session, "warnings"));
	if (call->json)
		print_json(session);
	else
		print_line(json_text(session, "id", ""));
	if (print_flush(err) == 0)
		return STATUS_OK;

	/* The caller will never learn the id, and so would never destroy it. */
	url_init(&url, "/v1/sessions/*", json_text(session, "id", ""));
	if (!call->idempotency_key)
		json_decref(client_call(&call->client, "DELETE", &url, NULL, &ignored));
	return -1;
}

const struct command commands_create[] = {
	{
		.name = "create",
		.option_sets = SET_SESSION | SET_PLATFORM | SET_ENV | SET_QUIET | SET_JSON,
		.check = new_session_check,
		.run = command_create,
		.summary = "Start a session and print its id",
		.examples = "sessionctl create --image debian.tar.gz --allow api.example.com\n"
			    "sessionctl create --image debian --name job-7 --mount ./input:/input",
	},
	{ 0 },
};
