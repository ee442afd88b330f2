/*
 * The store's work/ directory, for all that is not a finished tree: imports under way, and trees
 * being deleted. Nothing in it outlives the manager that put it there.
 */
#pragma once

#include <event2/event_struct.h>

#include "images/job.h"

#define WORKSPACE_NAME_SIZE 33

struct workspace {
	struct image_jobs jobs;
	int work_fd;
	int trees_fd;

	/* One job at a time deletes the discarded names, so that a sweep cannot flood the host. */
	STAILQ_HEAD(, discarded) discarded;
	struct image_job *eraser; /* of the first */
	struct event retry;
	int64_t retry_ms;
};

/* Takes the descriptors, and discards all that `work_fd` holds. */
void workspace_open(struct workspace *workspace, struct event_base *base, int work_fd,
		    int trees_fd);

/* Waits until all that was discarded is deleted, but for what fails: the next manager has that. */
void workspace_close(struct workspace *workspace);

/* A name that was never used. */
void workspace_new_name(char name[WORKSPACE_NAME_SIZE]);

/*
 * Describes the job that deletes `name`. It first puts trees/ on disk, so that after a power cut
 * a tree that came in is still there, and one that went out is not back half deleted.
 */
struct image_job_options workspace_erase_job(const struct workspace *workspace, const char *name);

/* Deletes `name` in the background. A failure is logged, and it is tried again later. */
void workspace_discard(struct workspace *workspace, const char *name);
