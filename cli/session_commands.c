/* create, destroy, ls and inspect. */
#include <signal.h>
#include <string.h>

#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/fixture.h"
#include "cli/new_session.h"
#include "cli/records.h"
#include "cli/times.h"
#include "runtime/base/clock.h"

#define OPERATOR "operator"

static json_t *call_on_session(const struct invocation *call, const char *method,
			       const char *session, struct error *err)
{
	struct url url;

	return client_call(&call->client, method, url_init(&url, "/v1/sessions/*", session), NULL,
			   err);
}

static json_t *list_sessions(const struct invocation *call, bool ended_too, struct error *err)
{
	struct url url;
	json_t *filter;
	size_t i;

	url_init(&url, "/v1/sessions", NULL);
	url_add_query(&url, "all", ended_too ? "true" : NULL);
	url_add_query(&url, "tenant", call->tenant);
	json_array_foreach(call->filters, i, filter)
		url_add_query(&url, "label", json_string_value(filter));
	return client_list(&call->client, &url, err);
}

int check_create(const struct invocation *call, struct error *err)
{
	if (call->bundle && (call->image || call->environment))
		return error_set(err, ERROR_INVALID,
				 "--bundle takes the place of --image and --environment");
	if (call->image || call->environment || call->bundle)
		return check_platform(call, err);
	error_set(err, ERROR_INVALID, "%s needs --image, --environment or --bundle",
		  call->command->name);
	if (call->command->runs_program)
		error_remedy(err, "options go before the command, whose own words are left alone");
	return -1;
}

static void *post_session(struct invocation *call, struct error *err)
{
	struct url url;

	url_init(&url, "/v1/sessions", NULL);
	url_add_query(&url, "brief", call->json ? NULL : "true");
	return client_call(&call->client, "POST", &url, call->session, err);
}

int command_create(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *session = new_session_request(call, post_session, err);
	struct error ignored;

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
	if (!call->idempotency_key)
		json_decref(
			call_on_session(call, "DELETE", json_text(session, "id", ""), &ignored));
	return -1;
}

int check_destroy(const struct invocation *call, struct error *err)
{
	bool by_search = call->all || json_array_size(call->filters) > 0;

	if (by_search && call->operand_count > 0)
		return error_set(err, ERROR_INVALID,
				 "name the sessions or use --all or --label, but not both");
	if (!by_search && call->operand_count == 0)
		return error_set(err, ERROR_INVALID, "destroy needs %s", call->command->operands);
	if (!by_search && (call->tenant || call->all_tenants))
		return error_set(err, ERROR_INVALID,
				 "--tenant and --all-tenants need --all or --label");
	if (call->tenant && call->all_tenants)
		return error_set(err, ERROR_INVALID,
				 "--tenant and --all-tenants contradict each other");
	return 0;
}

/* No other tenant can see the operator's record. */
static int is_operator(const struct invocation *call, struct error *err)
{
	struct url url;

	if (!call->client.remote)
		return true;

	AUTO_JSON json_t *tenant = client_call(
		&call->client, "GET", url_init(&url, "/v1/tenants/*", OPERATOR), NULL, err);
	if (!tenant && err->code != ERROR_NOT_FOUND && err->code != ERROR_FORBIDDEN)
		return -1;
	return tenant != NULL;
}

/* The operator sees every tenant's sessions, and must say so to destroy them by a search. */
static json_t *find_doomed(const struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *found = list_sessions(call, false, err);
	AUTO_JSON json_t *operators = json_array();
	json_t *session;
	size_t i;

	json_array_foreach(found, i, session)
		if (strcmp(json_text(session, "tenant", ""), OPERATOR) == 0)
			json_array_append(operators, session);

	size_t others = json_array_size(found) - json_array_size(operators);
	int spares = others == 0 || call->tenant || call->all_tenants ? 0 : is_operator(call, err);
	if (spares <= 0)
		return spares < 0 ? NULL : take_ptr(&found);
	if (!call->quiet)
		print_note(
			"other tenants' sessions left running: %zu; see --tenant and --all-tenants",
			others);
	return take_ptr(&operators);
}

/* Prints the outcome, so that one failure does not spare the other sessions. */
static bool destroy_one(const struct invocation *call, const char *name, json_t *ended)
{
	struct error err;
	AUTO_JSON json_t *session = call_on_session(call, "DELETE", name, &err);

	if (!session) {
		print_failure(&err);
		return false;
	}
	json_array_append(ended, session);
	if (json_is_true(json_object_get(session, "already_ended")) && !call->quiet)
		print_note("session %s had already ended (%s)", name,
			   json_text(session, "end_reason", "no reason recorded"));
	if (!call->json)
		print_line(json_text(session, "id", name));
	return true;
}

int command_destroy(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *ended = json_array();
	AUTO_JSON json_t *found = NULL;
	bool all_gone = true;
	json_t *session;
	size_t i;

	if (call->operand_count == 0) {
		found = find_doomed(call, err);
		if (!found)
			return -1;
	}

	/* A reader that goes away must not stop the job half done. */
	signal(SIGPIPE, SIG_IGN);
	json_array_foreach(found, i, session)
		all_gone &= destroy_one(call, json_text(session, "id", ""), ended);
	for (char **name = call->operands; *name; name++)
		all_gone &= destroy_one(call, *name, ended);
	if (call->json)
		print_json(ended);
	return all_gone ? STATUS_OK : STATUS_FAILED;
}

int command_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "ID", "id", NULL },
		{ "NAME", "name", NULL },
		{ "STATE", "state", NULL },
		{ "IMAGE", "image", cell_image },
		{ "TENANT", "tenant", NULL },
		{ "CREATED", "created_at", cell_time },
		{ "LABELS", "labels", cell_list },
		{ 0 },
	};
	AUTO_JSON json_t *sessions = list_sessions(call, call->all, err);

	if (!sessions)
		return -1;
	if (call->json)
		print_json(sessions);
	else
		print_table(columns, sessions);
	return STATUS_OK;
}

int command_inspect(struct invocation *call, struct error *err)
{
	json_t *session = call_on_session(call, "GET", call->operands[0], err);
	int64_t expiry = times_parse(json_text(session, "expires_at", ""));
	int64_t left = (expiry - clock_wall_ms()) / 1000;

	if (expiry && !call->json && !json_text(session, "ended_at", NULL))
		json_object_set_new(session, "time_left", json_integer(left > 0 ? left : 0));
	return records_print(call, session, NULL);
}
