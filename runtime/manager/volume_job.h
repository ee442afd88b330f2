/* The disk's share of making or erasing a volume, in a child process. A job always runs to its end.
 */
#pragma once

#include "runtime/manager/manager.h"
#include "runtime/sandbox/volume_tree.h"

struct volume_job;

/* Whoever wants to hear of a job's end sets the first two members, and zeroes the third. */
struct volume_waiter {
	void (*on_done)(void *context, const struct error *err); /* NULL for success */
	void *context;
	struct volume_job *job;
};

struct volume_task {
	const char *tenant;
	struct volume_source source;                                 /* a size of 0 erases it */
	void (*on_failure)(struct manager *manager, const char *id); /* or NULL */
};

/* Refuses a tenant that has its share of jobs. */
MUST_CHECK int volume_job_check_room(const struct manager *manager, const char *tenant,
				     struct error *err);

/* With no `waiter`, a failure goes to the manager's log. */
MUST_CHECK int volume_job_start(struct manager *manager, const struct volume_task *task,
				struct volume_waiter *waiter, struct error *err);

/* Harmless if it is not waiting. */
void volume_job_stop_waiting(struct volume_waiter *waiter);

/* At the manager's end. Blocks. */
void volume_job_finish_all(struct manager *manager);
