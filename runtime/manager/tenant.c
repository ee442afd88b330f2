#include "runtime/manager/schema.h"

static const char *const steps[] = {
	"CREATE TABLE tenants ("
	"  name TEXT PRIMARY KEY,"
	"  events_pruned INTEGER NOT NULL DEFAULT 0)",
	NULL,
};

const struct schema schema_tenants = { "tenants", steps };
