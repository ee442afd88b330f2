/* Running session-unpack from the event loop. images/unpack/protocol.h lists its jobs. */
#pragma once

#include <sys/queue.h>

#include "images/unpack/protocol.h"
#include "runtime/base/error.h"

struct event_base;
struct image_job;

/* The jobs that have not been reaped. */
struct image_jobs {
	struct event_base *base;
	LIST_HEAD(, image_job) running;
};

struct image_job_options {
	const char *name;
	struct unpack_request request;
	int fds[UNPACK_MAX_FDS]; /* they stay the caller's */
	size_t fd_count;

	/*
	 * Called once the process is gone, with either a report or an error, whose texts are safe
	 * to print. The job is freed by then.
	 */
	void (*on_exit)(void *context, const struct unpack_report *report, const struct error *err);
	void *context;
};

struct image_job *image_job_start(struct image_jobs *jobs, const struct image_job_options *options,
				  struct error *err);

/* Its hook still runs. */
void image_job_kill(struct image_job *job);

/* Kills the job and forgets its hook. The process is reaped in the background. */
void image_job_abandon(struct image_job *job);

/* Blocks until all jobs have ended, those that their hooks start included. */
void image_jobs_wait(struct image_jobs *jobs);
