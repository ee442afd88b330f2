/* Tenants, and the checks of their quotas. The operator is a tenant with no quota or ceiling. */
#pragma once

#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"
#include "runtime/manager/page.h"

/* These are the operator's. `document` holds tenant_settings.h's keys, and for a new one `name`. */
json_t *tenant_add(struct manager *manager, const struct caller *caller, json_t *document,
		   struct error *err);
json_t *tenant_update(struct manager *manager, const struct caller *caller, const char *name,
		      json_t *changes, struct error *err);
json_t *tenant_remove(struct manager *manager, const struct caller *caller, const char *name,
		      struct error *err);

/* A tenant sees only itself. */
json_t *tenant_show(struct manager *manager, const struct caller *caller, const char *name,
		    struct error *err);
json_t *tenant_list(struct manager *manager, const struct caller *caller, const struct page *page,
		    struct error *err);
MUST_CHECK int tenant_check_visible(struct manager *manager, const struct caller *caller,
				    const char *name, struct error *err);

/* May the tenant's volumes come to `total` bytes? */
MUST_CHECK int tenant_check_volume_bytes(struct manager *manager, const char *name, uint64_t total,
					 struct error *err);

/* One request's share of its tenant's connections, and of the manager's memory. Starts zeroed. */
struct tenant_ticket {
	struct tenant *tenant;
	uint64_t bytes;
};

MUST_CHECK int tenant_admit_request(struct manager *manager, const struct caller *caller,
				    struct tenant_ticket *ticket, struct error *err);

/* Before the manager holds `bytes` more of a request's body or reply. */
MUST_CHECK int tenant_charge(struct tenant_ticket *ticket, uint64_t bytes, struct error *err);
void tenant_refund(struct tenant_ticket *ticket);
void tenant_release_request(struct tenant_ticket *ticket);
