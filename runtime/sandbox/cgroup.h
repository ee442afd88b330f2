/*
 * One control group, across all the hierarchies that it needs: v1, v2 or both. It holds paths, not
 * descriptors, so that it can be stored and a later manager can find it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/policy/environment.h"

enum cgroup_job {
	CGROUP_MEMORY,
	CGROUP_PIDS,
	CGROUP_CPU,
	CGROUP_CPU_TIME,
	CGROUP_FREEZER,
	CGROUP_JOB_COUNT,
};

/* The v1 controller that does `job`. */
const char *cgroup_job_name(enum cgroup_job job);

/* Starts zeroed. Jobs may share a folder; a job that this host cannot do has none. */
struct cgroup {
	char *paths[CGROUP_JOB_COUNT];
	bool unified[CGROUP_JOB_COUNT];
};

/* Names a child of `parent`, without making it. */
MUST_CHECK int cgroup_name_child(struct cgroup *child, const struct cgroup *parent,
				 const char *name, struct error *err);
void cgroup_free(struct cgroup *cgroup);

json_t *cgroup_to_json(const struct cgroup *cgroup);
MUST_CHECK int cgroup_from_json(struct cgroup *cgroup, const json_t *stored, struct error *err);

/* Makes the folders, and sets the limits whose jobs have one. */
MUST_CHECK int cgroup_create(const struct cgroup *cgroup, const struct limits *limits,
			     struct error *err);

/* Can be repeated. Returns false while a process is still inside, or memory is short. */
bool cgroup_remove(const struct cgroup *cgroup);

/* For CLONE_INTO_CGROUP. Leaves `*fd` alone if no job is on v2. */
MUST_CHECK int cgroup_open_unified(const struct cgroup *cgroup, int *fd, struct error *err);

/* Moves the single-threaded caller into the v1 folders. */
MUST_CHECK int cgroup_join(const struct cgroup *cgroup, struct error *err);

enum cgroup_counter {
	CGROUP_OOM_KILLS,
	CGROUP_FORKS_REFUSED,
	CGROUP_MEMORY_BYTES,
	CGROUP_PROCESSES,
	CGROUP_CPU_MICROSECONDS,
};

/* Returns -1 if this host does not count it. */
int64_t cgroup_read(const struct cgroup *cgroup, enum cgroup_counter counter);

/* Asks for every process to stop, or to go on. On v1 a frozen process does not die until thawed. */
MUST_CHECK int cgroup_freeze(const struct cgroup *cgroup, bool frozen, struct error *err);

/* Whether every process has stopped, which takes a moment after cgroup_freeze(). */
bool cgroup_is_frozen(const struct cgroup *cgroup);
