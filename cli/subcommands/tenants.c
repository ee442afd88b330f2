/* tenant add, ls, show, set, rm and events. */
#include <string.h>

#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/event_line.h"
#include "cli/records.h"

static int command_tenant_add(struct invocation *call, struct error *err)
{
	if (invocation_name_body(call, "name", err) < 0)
		return -1;
	return records_print(call, records_call(call, "POST", "/v1/tenants", call->body, err),
			     "name");
}

static const char *format_amount(const json_t *amounts, const char *key, char out[CELL_SIZE])
{
	if (json_text(amounts, key, NULL))
		return json_text(amounts, key, NULL);
	return strcmp(key, "sessions") == 0 ? cell_count(amounts, key, out)
					    : cell_size(amounts, key, out);
}

/* "USED/QUOTA" */
static const char *cell_share(const json_t *tenant, const char *key, char out[CELL_SIZE])
{
	char used[CELL_SIZE], quota[CELL_SIZE];

	snprintf(out, CELL_SIZE, "%.30s/%.30s",
		 format_amount(json_object_get(tenant, "usage"), key, used),
		 format_amount(json_object_get(tenant, "quotas"), key, quota));
	return out;
}

static const char *cell_ceiling(const json_t *tenant, const char *key, char out[CELL_SIZE])
{
	return cell_list(json_object_get(tenant, key), "allow", out);
}

static int command_tenant_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "NAME", "name", NULL },
		{ "SESSIONS", "sessions", cell_share },
		{ "MEMORY", "memory", cell_share },
		{ "IMAGES", "image_bytes", cell_share },
		{ "HOSTS", "network", cell_ceiling },
		{ 0 },
	};
	struct url url;

	return records_list(call, url_init(&url, "/v1/tenants", NULL), columns, err);
}

static int command_tenant_show(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "GET", "/v1/tenants/*", NULL, err), NULL);
}

static int command_tenant_set(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "PATCH", "/v1/tenants/*", call->body, err),
			     NULL);
}

static int command_tenant_rm(struct invocation *call, struct error *err)
{
	return records_delete_each(call, "/v1/tenants/*");
}

static int command_tenant_events(struct invocation *call, struct error *err)
{
	struct url url;

	url_init(&url, "/v1/tenants/*/events", call->operands[0]);
	url_add_query(&url, "after", call->after);
	return client_visit(&call->client, &url, event_line_print, call, err);
}

const struct command commands_tenants[] = {
	{
		.name = "tenant add",
		.operands = { "NAME", 1, 1 },
		.option_sets = SET_TENANT | SET_JSON,
		.run = command_tenant_add,
		.summary = "Add a tenant",
		.examples =
			"sessionctl tenant add acme --quota sessions=20 --allow '*.example.com'",
	},
	{
		.name = "tenant ls",
		.option_sets = SET_JSON,
		.run = command_tenant_ls,
		.summary = "List tenants, with what they use of their quotas",
		.examples = "sessionctl tenant ls",
	},
	{
		.name = "tenant show",
		.operands = { "NAME", 1, 1 },
		.option_sets = SET_JSON,
		.run = command_tenant_show,
		.summary = "Show a tenant's settings and use",
		.examples = "sessionctl tenant show acme",
	},
	{
		.name = "tenant set",
		.operands = { "NAME", 1, 1 },
		.option_sets = SET_TENANT | SET_RESET | SET_JSON,
		.check = command_check_changes,
		.run = command_tenant_set,
		.summary = "Change a tenant's settings, for its later sessions",
		.examples = "sessionctl tenant set acme --quota memory=16G --reset max_ttl",
	},
	{
		.name = "tenant rm",
		.operands = { "NAME...", 1, SIZE_MAX },
		.option_sets = SET_JSON,
		.run = command_tenant_rm,
		.summary = "Remove tenants, with their tokens, secrets, images and environments",
		.examples = "sessionctl tenant rm acme",
	},
	{
		.name = "tenant events",
		.operands = { "NAME", 1, 1 },
		.option_sets = SET_AFTER | SET_JSON,
		.run = command_tenant_events,
		.summary = "Show changes to a tenant, its tokens and what it stores",
		.examples = "sessionctl tenant events acme",
	},
	{ 0 },
};
