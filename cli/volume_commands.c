/* volume create, ls and rm. */
#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/records.h"

int command_volume_create(struct invocation *call, struct error *err)
{
	if (invocation_name_body(call, "name", err) < 0)
		return -1;
	return records_print(call, records_call(call, "POST", "/v1/volumes", call->body, err),
			     "name");
}

int command_volume_ls(struct invocation *call, struct error *err)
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

int command_volume_rm(struct invocation *call, struct error *err)
{
	return records_delete_each(call, "/v1/volumes/*");
}
