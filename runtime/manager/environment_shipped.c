#include "runtime/manager/environment_shipped.h"

#include <string.h>

#define DESCRIPTION "A place for an MCP client's files, where no program runs"

static json_t *cell(void)
{
	return json_pack("{ss ss ss s{s[s]} sb s{si ss}}", "name", "cell", "description",
			 DESCRIPTION, "rootfs", "ephemeral", "network", "allow", "example.com",
			 "exec", false, "budget", "calls", 25, "call_time", "30s");
}

bool environment_is_shipped_name(const char *name)
{
	return strcmp(name, "cell") == 0;
}

json_t *environment_shipped_find(struct manager *manager, const struct caller *caller,
				 const char *name, struct error *err)
{
	json_t *row = environment_record_find(manager, caller, name, err);

	if (row || err->code != ERROR_NOT_FOUND || !environment_is_shipped_name(name))
		return row;
	return json_built(json_pack("{ss ss si ss sn sn sn so}", "name", name, "tenant",
				    OPERATOR_TENANT, "version", 0, "description", DESCRIPTION,
				    "image", "created_at", "updated_at", "document", cell()),
			  err);
}

bool environment_is_shipped(const json_t *row)
{
	return json_whole(row, "version") == 0;
}
