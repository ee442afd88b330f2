/* volume create, ls and rm. */
#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/records.h"

static int command_volume_create(struct invocation *call, struct error *err)
{
	if (invocation_name_body(call, "name", err) < 0)
		return -1;
	return records_print(call, records_call(call, "POST", "/v1/volumes", call->body, err),
			     "name");
}

static int command_volume_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "NAME", "name", NULL },
		{ "SIZE", "size", cell_size },
		{ "CREATED", "created_at", cell_time },
		{ "SESSIONS", "sessions", cell_list },
		{ 0 },
	};
	struct url url;

	return records_list(call, url_init(&url, "/v1/volumes", NULL), columns, err);
}

static int command_volume_rm(struct invocation *call, struct error *err)
{
	return records_delete_each(call, "/v1/volumes/*");
}

const struct command commands_volumes[] = {
	{
		.name = "volume create",
		.operands = { "NAME", 1, 1 },
		.option_sets = SET_VOLUME | SET_JSON,
		.run = command_volume_create,
		.summary = "Make a folder of fixed size that outlives sessions",
		.examples = "sessionctl volume create work --size 2G\n"
			    "sessionctl run --image debian --volume work:/workspace -- make",
	},
	{
		.name = "volume ls",
		.option_sets = SET_JSON,
		.run = command_volume_ls,
		.summary = "List volumes",
		.examples = "sessionctl volume ls",
	},
	{
		.name = "volume rm",
		.operands = { "NAME...", 1, SIZE_MAX },
		.option_sets = SET_JSON,
		.run = command_volume_rm,
		.summary = "Erase volumes that no session uses",
		.examples = "sessionctl volume rm work",
	},
	{ 0 },
};
