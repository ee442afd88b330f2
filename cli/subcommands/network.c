/* allow, revoke, approvals, approve and deny. */
#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/option_readers.h"
#include "cli/records.h"

static int change_hosts(struct invocation *call, const char *route, const char *why_unchanged,
			struct error *err)
{
	static const struct option_spec hosts = { .member = offsetof(struct invocation, body),
						  .key = "hosts" };
	json_t *entry;
	size_t i;

	for (char **operand = call->operands + 1; *operand; operand++)
		if (option_hosts(call, &hosts, *operand, err) < 0)
			return -1;

	AUTO_JSON json_t *reply = records_call(call, "POST", route, call->body, err);
	if (!reply)
		return -1;
	json_array_foreach(json_object_get(reply, "unchanged"), i, entry)
		if (!call->quiet && json_is_string(entry))
			print_note("warning: %s %s", json_string_value(entry), why_unchanged);
	if (call->json)
		print_json(reply);
	return STATUS_OK;
}

static int command_allow(struct invocation *call, struct error *err)
{
	return change_hosts(call, "/v1/sessions/*/allow", "was allowed already", err);
}

static int command_revoke(struct invocation *call, struct error *err)
{
	return change_hosts(call, "/v1/sessions/*/revoke", "was not allowed: is it spelled right?",
			    err);
}

static const char *cell_session(const json_t *record, const char *key, char out[CELL_SIZE])
{
	const char *name = json_text(record, "session_name", "");

	return *name ? name : json_text(record, key, "");
}

static int command_approvals(struct invocation *call, struct error *err)
{
	/* The host is last, where a long one is not cut short: its end is what counts. */
	static const struct column columns[] = {
		{ "ID", "id", NULL },
		{ "SESSION", "session", cell_session },
		{ "TENANT", "tenant", NULL },
		{ "EXPIRES", "expires_at", cell_time },
		{ "PORT", "port", cell_count },
		{ "HOST", "host", NULL },
		{ 0 },
	};
	struct url url;

	url_init(&url, "/v1/approvals", NULL);
	url_add_query(&url, "session", call->operands[0]);
	return records_list(call, &url, columns, err);
}

static json_t *approve(const struct invocation *call, const char *id, struct error *err)
{
	struct url url;

	return client_call(&call->client, "POST", url_init(&url, "/v1/approvals/*/approve", id),
			   call->body, err);
}

static json_t *deny(const struct invocation *call, const char *id, struct error *err)
{
	struct url url;

	return client_call(&call->client, "POST", url_init(&url, "/v1/approvals/*/deny", id), NULL,
			   err);
}

static int command_approve(struct invocation *call, struct error *err)
{
	return records_for_each(call, approve);
}

static int command_deny(struct invocation *call, struct error *err)
{
	return records_for_each(call, deny);
}

const struct command commands_network[] = {
	{
		.name = "allow",
		.operands = { "SESSION HOST...", 2, SIZE_MAX },
		.option_sets = SET_QUIET | SET_JSON,
		.run = command_allow,
		.summary = "Let a running session reach more hosts",
		.examples = "sessionctl allow job-7 pypi.org:443 '*.example.org'",
	},
	{
		.name = "revoke",
		.operands = { "SESSION HOST...", 2, SIZE_MAX },
		.option_sets = SET_QUIET | SET_JSON,
		.run = command_revoke,
		.summary = "Take hosts away from a session, and cut its connections to them",
		.examples = "sessionctl revoke job-7 pypi.org",
	},
	{
		.name = "approvals",
		.operands = { "[SESSION]", 0, 1 },
		.option_sets = SET_JSON,
		.run = command_approvals,
		.summary = "List the connections that wait for a decision",
		.examples = "sessionctl create --image debian --name job-7 --unlisted ask\n"
			    "sessionctl approvals job-7",
	},
	{
		.name = "approve",
		.operands = { "ID...", 1, SIZE_MAX },
		.option_sets = SET_APPROVE | SET_JSON,
		.run = command_approve,
		.summary = "Let waiting connections go on",
		.examples = "sessionctl approve $id\n"
			    "sessionctl approve --scope session $id",
	},
	{
		.name = "deny",
		.operands = { "ID...", 1, SIZE_MAX },
		.option_sets = SET_JSON,
		.run = command_deny,
		.summary = "Refuse waiting connections",
		.examples = "sessionctl deny $id",
	},
	{ 0 },
};
