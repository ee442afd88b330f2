/* token create, ls and revoke. */
#include <signal.h>

#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/records.h"
#include "cli/times.h"
#include "runtime/base/clock.h"
#include "runtime/base/text.h"

#define TOKEN_PREFIX "sdt_"

static int command_token_create(struct invocation *call, struct error *err)
{
	struct error ignored;
	struct url url;

	if (call->operand_count > 0 && invocation_name_body(call, "tenant", err) < 0)
		return -1;

	AUTO_JSON json_t *token = records_call(call, "POST", "/v1/tokens", call->body, err);
	signal(SIGPIPE, SIG_IGN);
	if (records_print(call, json_incref(token), "token") < 0)
		return -1;
	if (print_flush(err) == 0)
		return STATUS_OK;

	/* Its one showing is lost, so it must not stay valid. */
	url_init(&url, "/v1/tokens/*", json_text(token, "id", ""));
	json_decref(client_call(&call->client, "DELETE", &url, NULL, &ignored));
	return -1;
}

static const char *cell_token_state(const json_t *token, const char *key, char out[CELL_SIZE])
{
	int64_t expiry = times_parse(json_text(token, "expires_at", ""));

	if (json_text(token, key, NULL))
		return "revoked";
	return expiry && expiry <= clock_wall_ms() ? "expired" : "valid";
}

static const char *cell_token_scope(const json_t *token, const char *key, char out[CELL_SIZE])
{
	snprintf(out, CELL_SIZE, "%s%s", json_text(token, key, ""),
		 json_is_true(json_object_get(token, "use_only")) ? " (use only)" : "");
	return out;
}

static int command_token_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "ID", "id", NULL },
		{ "TENANT", "tenant", NULL },
		{ "NAME", "name", NULL },
		{ "STATE", "revoked_at", cell_token_state },
		{ "EXPIRES", "expires_at", cell_time },
		{ "SESSION", "session", cell_token_scope },
		{ 0 },
	};
	struct url url;

	return records_list(call, url_init(&url, "/v1/tokens", NULL), columns, err);
}

/* A token in a URL could end up in a proxy's log. */
static int check_token_revoke(const struct invocation *call, struct error *err)
{
	for (char **operand = call->operands; *operand; operand++) {
		if (!text_starts_with(*operand, TOKEN_PREFIX))
			continue;
		error_set(err, ERROR_INVALID, "that is the token itself, which is not revoked yet");
		return error_remedy(err, "give the id that `sessionctl token ls` shows");
	}
	return 0;
}

static int command_token_revoke(struct invocation *call, struct error *err)
{
	return records_delete_each(call, "/v1/tokens/*");
}

const struct command commands_tokens[] = {
	{
		.name = "token create",
		.operands = { "[TENANT]", 0, 1 },
		.option_sets = SET_TOKEN | SET_JSON,
		.run = command_token_create,
		.summary = "Make a token and print it, this once",
		.examples = "sessionctl token create acme --ttl 30d --name ci\n"
			    "sessionctl token create --session job-7 --use-only",
	},
	{
		.name = "token ls",
		.option_sets = SET_JSON,
		.run = command_token_ls,
		.summary = "List tokens, by id",
		.examples = "sessionctl token ls",
	},
	{
		.name = "token revoke",
		.operands = { "ID...", 1, SIZE_MAX },
		.option_sets = SET_JSON,
		.check = check_token_revoke,
		.run = command_token_revoke,
		.summary = "Revoke tokens, and those made with them",
		.examples = "sessionctl token revoke $id",
	},
	{ 0 },
};
