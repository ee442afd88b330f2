/*
 * The table of stored environments. A row is {name, tenant, version, description, image, locked,
 * created_at, updated_at}, and when one is found, `document`, which holds the variables' values.
 */
#pragma once

#include "runtime/manager/environment_store.h"

/* What `name` means to the caller. The row's `document` may be shared: change nothing in it. */
json_t *environment_record_find(struct manager *manager, const struct caller *caller,
				const char *name, struct error *err);

/* The same, but it finds the caller's own even behind a locked one of the operator's. */
json_t *environment_record_find_own_first(struct manager *manager, const struct caller *caller,
					  const char *name, struct error *err);

json_t *environment_record_list(struct manager *manager, const struct caller *caller,
				const struct page *page, struct error *err);

/* `document` is canonical. It is refused if the tenant would then keep too much. */
MUST_CHECK int environment_record_write(struct manager *manager, const char *tenant,
					const char *name, int64_t version, const json_t *document,
					struct error *err);

MUST_CHECK int environment_record_delete(struct manager *manager, const char *tenant,
					 const char *name, struct error *err);
