/* The manager, as its own modules see it. */
#pragma once

#include <sys/queue.h>

#include "runtime/confine/id_range.h"
#include "runtime/manager/database.h"
#include "runtime/manager/host_room.h"
#include "runtime/manager/manager.h"
#include "runtime/manager/metrics.h"
#include "runtime/manager/wakeup.h"
#include "runtime/sandbox/cgroup_tree.h"

#define BOOT_ID_SIZE 40

/* A range of host ids, held while `fd` is open. */
struct id_claim {
	int fd;
	uid_t first;
};

struct manager {
	struct event_base *base;
	const struct state_directory *state;
	const struct config *config;
	struct database *database;
	char boot_id[BOOT_ID_SIZE];
	int run_fd; /* the folder of the inits' sockets */
	bool stopping, draining;

	struct id_pool id_pool;
	int session_ids_fd; /* for id_range_keep() */
	struct id_claim gateway_ids, unpack_ids;
	struct cgroup_tree cgroups;
	struct host_room room; /* as last measured */
	struct sandbox_kit *sandbox_kit;
	struct image_store *images;
	struct network *network;
	struct declared *declared; /* or NULL */
	struct wakeup pruning;
	struct metrics metrics;
	json_t *long_documents; /* of stored environments; NULL until there is one */

	void *tenants;                    /* a tree of tsearch() */
	TAILQ_HEAD(, session) sessions;   /* all that have not ended */
	void *sessions_by_id;             /* the same, in a tree of tsearch() */
	TAILQ_HEAD(, session) unrecorded; /* ended, while the database could not be written */
	LIST_HEAD(, volume_job) volume_jobs;
	LIST_HEAD(, inspector) inspectors;
	LIST_HEAD(, build) builds;
};
