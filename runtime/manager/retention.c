#include "runtime/manager/retention.h"

#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/manager/manager_state.h"
#include "runtime/manager/tenant.h"

/* Small batches, so that a backlog never holds up the loop. */
#define BATCH 256
#define BACKLOG_INTERVAL_MS 5
#define LONGEST_INTERVAL_MS 3600000

/* Returns how many rows went. */
static int prune_batch(struct manager *manager, struct error *err)
{
	int64_t cutoff = clock_wall_ms() - manager->config->retention_ms;
	int events = database_run(manager->database, err,
				  "DELETE FROM events WHERE time < ?1 AND number IN"
				  " (SELECT number FROM events ORDER BY number LIMIT ?2)",
				  AS_WHOLE(cutoff), AS_WHOLE(BATCH));

	if (events != 0)
		return events;
	if (database_run(manager->database, err,
			 "DELETE FROM tokens WHERE revoked_at < ?1 OR expires_at < ?1",
			 AS_WHOLE(cutoff)) < 0)
		return -1;

	int sessions = database_run(manager->database, err,
				    "DELETE FROM sessions WHERE number IN"
				    " (SELECT number FROM sessions WHERE ended_at < ?1 LIMIT ?2)",
				    AS_WHOLE(cutoff), AS_WHOLE(BATCH));
	if (sessions != 0)
		return sessions;
	return tenant_prune(manager, cutoff, err);
}

static void prune(void *context)
{
	struct manager *manager = context;
	struct error err;
	int pruned = prune_batch(manager, &err);

	if (pruned < 0)
		log_error(&err);
	wakeup_after(&manager->pruning,
		     pruned > 0 ? BACKLOG_INTERVAL_MS
				: MIN(LONGEST_INTERVAL_MS, manager->config->retention_ms / 10));
}

void retention_start(struct manager *manager)
{
	wakeup_init(&manager->pruning, manager->base, prune, manager);
	wakeup_after(&manager->pruning, 0);
}
