/* The environments that come with the manager. A stored one of the same name takes their place. */
#pragma once

#include "runtime/manager/environment_record.h"

bool environment_is_shipped_name(const char *name);

/* As environment_record_find(), but it finds these too, with version 0. */
json_t *environment_shipped_find(struct manager *manager, const struct caller *caller,
				 const char *name, struct error *err);

/* Whether `row` is one of them. No operator chose its hosts, so it grants a tenant nothing. */
bool environment_is_shipped(const json_t *row);
