/* destroy, ls and inspect. */
#include <signal.h>
#include <string.h>

#include "cli/cells.h"
#include "cli/commands.h"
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

static int check_destroy(const struct invocation *call, struct error *err)
{
	bool by_search = call->all || json_array_size(call->filters) > 0;

	if (by_search && call->operand_count > 0)
		return error_set(err, ERROR_INVALID,
				 "name the sessions or use --all or --label, but not both");
	if (!by_search && call->operand_count == 0)
		return error_set(err, ERROR_INVALID, "destroy needs %s",
				 call->command->operands.form);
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

static int command_destroy(struct invocation *call, struct error *err)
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

static int command_ls(struct invocation *call, struct error *err)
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

static int command_inspect(struct invocation *call, struct error *err)
{
	json_t *session = call_on_session(call, "GET", call->operands[0], err);
	int64_t expiry = times_parse(json_text(session, "expires_at", ""));
	int64_t left = (expiry - clock_wall_ms()) / 1000;

	if (expiry && !call->json && !json_text(session, "ended_at", NULL))
		json_object_set_new(session, "time_left", json_integer(left > 0 ? left : 0));
	return records_print(call, session, NULL);
}

const struct command commands_destroy[] = {
	{
		.name = "destroy",
		.operands = { "SESSION... | --all | --label K=V", 0, SIZE_MAX },
		.option_sets = SET_DESTROY | SET_FILTER | SET_QUIET | SET_JSON,
		.check = check_destroy,
		.run = command_destroy,
		.summary = "End sessions and print their ids",
		.examples = "sessionctl destroy job-7\n"
			    "sessionctl destroy --label team=ap",
	},
	{ 0 },
};

const struct command commands_sessions[] = {
	{
		.name = "ls",
		.option_sets = SET_LS | SET_FILTER | SET_JSON,
		.run = command_ls,
		.summary = "List sessions",
		.examples = "sessionctl ls -a --label team=ap\n"
			    "sessionctl ls --json | jq -r '.[].id'",
	},
	{
		.name = "inspect",
		.operands = { "SESSION", 1, 1 },
		.option_sets = SET_JSON,
		.run = command_inspect,
		.summary = "Show a session's state, its use, and the settings in force",
		.examples = "sessionctl inspect job-7",
	},
	{ 0 },
};
