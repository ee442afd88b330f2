/* The records of volumes, kept in step with their folders. A row is {id, name, tenant, size, ...}.
 */
#pragma once

#include "runtime/base/units.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/page.h"
#include "runtime/manager/volume_job.h"

#define VOLUME_DEFAULT_SIZE GIB

struct volume_request {
	const char *name;
	uint64_t size;     /* 0 for the default */
	const char *maker; /* the id of the session that needs it, or NULL */
};

/* The row, or JSON null if there is none. */
json_t *volume_store_find(struct manager *manager, const char *tenant, const char *name,
			  struct error *err);

/* Up to the page's limit and one more. */
json_t *volume_store_rows(struct manager *manager, const char *tenant, const struct page *page,
			  struct error *err);

/* Whether the tenant's quota has room for `more` bytes. */
MUST_CHECK int volume_store_check_quota(struct manager *manager, const char *tenant, uint64_t more,
					struct error *err);

/* Returns the new row. Its folder is empty: whoever needs the image first makes it. */
json_t *volume_store_add(struct manager *manager, const struct caller *caller,
			 const struct volume_request *request, struct error *err);

/* The volume is gone at once, and a job erases its image. `waiter` may be NULL. */
MUST_CHECK int volume_store_remove(struct manager *manager, const struct caller *caller,
				   const json_t *row, struct volume_waiter *waiter,
				   struct error *err);

/* Removes those that `maker`, a session's id or the volume's own, added and no other has used. */
void volume_store_withdraw(struct manager *manager, const char *maker);

/* Refuses a store that a later release has written. */
MUST_CHECK int volume_store_check_layout(const struct manager *manager, struct error *err);

/* At the manager's start: finishes or undoes what an earlier one left half done. */
void volume_store_sweep(struct manager *manager);
