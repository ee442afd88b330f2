/* Tenants' named volumes, and which sessions use them. */
#pragma once

#include "runtime/manager/page.h"
#include "runtime/manager/session.h"
#include "runtime/manager/volume_job.h"

/* Each returns the volume, and starts `waiter` on the work that the disk has still to do. */
json_t *volume_create(struct manager *manager, const struct caller *caller, json_t *document,
		      struct volume_waiter *waiter, struct error *err);
json_t *volume_remove(struct manager *manager, const struct caller *caller, const char *name,
		      struct volume_waiter *waiter, struct error *err);

json_t *volume_show(struct manager *manager, const struct caller *caller, const char *name,
		    struct error *err);
json_t *volume_list(struct manager *manager, const struct caller *caller, const struct page *page,
		    struct error *err);

/* Whether the quota has room for those of a new session's volumes that are missing. */
MUST_CHECK int volume_check_room(const struct session *session, struct error *err);

/*
 * Records that a starting session uses its environment's volumes, and adds any that is missing.
 * The session's record must exist, so that the next manager releases them after a crash.
 */
MUST_CHECK int volume_acquire(struct session *session, struct volume_sources *out,
			      struct error *err);

/* Once its processes are gone. Harmless if repeated. */
MUST_CHECK int volume_release(struct session *session, struct error *err);
