/* The tables of the state database, and the steps from each earlier version. */
#pragma once

#include "runtime/manager/database.h"

/* Makes or upgrades the tables. Refuses, untouched, a database from a later release. */
MUST_CHECK int schema_apply(struct database *database, struct error *err);
