/*
 * The tables of the state database. Each area defines its own beside its queries, and has its own
 * version: step N leads from version N to N + 1. A released step never changes; add another.
 */
#pragma once

#include "runtime/manager/database.h"

struct schema {
	const char *area;
	const char *const *steps; /* ends with NULL */
};

extern const struct schema schema_sessions, schema_names, schema_execs, schema_events,
	schema_images, schema_tenants, schema_tokens, schema_environments, schema_volumes,
	schema_secrets, schema_builds, schema_declared;

/* Makes or upgrades the tables. Refuses, untouched, a database from a later release. */
MUST_CHECK int schema_apply(struct database *database, struct error *err);
