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

int command_allow(struct invocation *call, struct error *err)
{
	return change_hosts(call, "/v1/sessions/*/allow", "was allowed already", err);
}

int command_revoke(struct invocation *call, struct error *err)
{
	return change_hosts(call, "/v1/sessions/*/revoke", "was not allowed: is it spelled right?",
			    err);
}

static const char *cell_session(const json_t *record, const char *key, char out[CELL_SIZE])
{
	const char *name = json_text(record, "session_name", "");

	return *name ? name : json_text(record, key, "");
}

int command_approvals(struct invocation *call, struct error *err)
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

int command_approve(struct invocation *call, struct error *err)
{
	return records_for_each(call, approve);
}

int command_deny(struct invocation *call, struct error *err)
{
	return records_for_each(call, deny);
}
