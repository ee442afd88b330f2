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

/* Forgets those that were removed before that time. Returns how many. */
MUST_CHECK int tenant_prune(struct manager *manager, int64_t removed_before, struct error *err);

/* Adds it, or replaces all of its settings. The same settings again change nothing. */
MUST_CHECK int tenant_declare(struct manager *manager, const struct caller *caller,
			      const char *name, json_t *overrides, struct error *err);

/* For when a transaction around a change of it has been rolled back. */
void tenant_reload(struct manager *manager, const char *name);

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

/* What a request counts against. */
enum meter_level {
	METER_TENANT,
	METER_NARROWED, /* all of the tenant's narrowed tokens */
	METER_SESSION,  /* those of one session */
	METER_LEVEL_COUNT,
};

/* One request's share of its tenant's connections, and of the manager's memory. Starts zeroed. */
struct tenant_ticket {
	struct tenant *tenant;
	struct request_meter *meters[METER_LEVEL_COUNT]; /* NULL for each that does not apply */
	uint64_t bytes;
};

MUST_CHECK int tenant_admit_request(struct manager *manager, const struct caller *caller,
				    struct tenant_ticket *ticket, struct error *err);

/* Before the manager holds `bytes` more of a request's body or reply. */
MUST_CHECK int tenant_charge(struct tenant_ticket *ticket, uint64_t bytes, struct error *err);

/* For a reply to what has been done, and so cannot be refused. Later requests can. */
void tenant_charge_at_least(struct tenant_ticket *ticket, uint64_t total);
void tenant_release_request(struct tenant_ticket *ticket);

/* Each may be NULL. `route` is a pattern, since a path may hold a secret; `session` is untrusted.
 */
struct refused_request {
	const char *method, *route, *session;
};

/* Adds request.refused to the log of the caller's tenant, or counts it. */
void tenant_note_refusal(struct manager *manager, const struct caller *caller,
			 const struct refused_request *request, const struct error *why);
