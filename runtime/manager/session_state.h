/* A session, as the manager's own modules see it. */
#pragma once

#include "images/store.h"
#include "runtime/manager/event_budget.h"
#include "runtime/manager/idempotency.h"
#include "runtime/manager/identifier.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/manager_state.h"
#include "runtime/manager/session.h"
#include "runtime/manager/session_budget.h"
#include "runtime/manager/session_lifetime.h"

enum flood_kind {
	FLOOD_CONNECTIONS,
	FLOOD_REFUSALS,
	FLOOD_APPROVALS,
	FLOOD_KIND_COUNT,
};

/* How many network events a session has stored this hour, and what it has left out. */
struct flood_meter {
	int64_t hour_start;
	uint64_t stored[FLOOD_KIND_COUNT];
	uint64_t omitted;
	struct wakeup report;
};

/* What its request named. The strings are empty for what it did not. */
struct session_origin {
	char environment[NAME_MAX_LENGTH + 1];
	int64_t environment_version;
	struct idempotency idempotency;
};

struct session {
	TAILQ_ENTRY(session) entry;
	struct manager *manager;
	char id[IDENTIFIER_SIZE];
	char name[NAME_MAX_LENGTH + 1];
	struct caller creator; /* whose tenant owns it */
	struct session_origin origin;
	struct image_choice image; /* its digest is "" if it has none */
	struct environment *environment;
	json_t *warnings;
	bool transient;
	bool is_build, in_snapshot;
	bool awaits_build;             /* so it counts toward no quota */
	struct build_wait *build_wait; /* or NULL */

	enum session_phase state;
	bool has_run;
	bool paused;
	int64_t accepted_us; /* monotonic */
	struct lifetime lifetime;
	struct spending spending;
	struct error *failure; /* why it never ran */
	const char *end_reason;
	struct caller ender;
	bool flush_asked, flushed;
	int64_t retry_ms;
	int64_t ended_at;
	json_t *last_usage;
	bool unrecorded;

	/* What it holds on the host. */
	uid_t first_id;
	bool keeps_ids;
	char *unstored_settings; /* while it starts */
	struct cgroup cgroup;
	pid_t pid;
	int pidfd;
	int report_fd;
	int control_fd;
	struct network_link *link;

	struct wakeup starting, exiting, hearing_init, ending;
	LIST_HEAD(, session_watch) watches;

	int64_t last_seq;
	struct flood_meter flood;
	struct event_budget event_budget;

	TAILQ_HEAD(, exec) execs;
	size_t running_execs, background_execs; /* the second are among the first */
	int64_t oom_kills_seen;                 /* when a monitor last reported an exit */
	size_t open_ports, running_tools;
	LIST_HEAD(, fetch) fetches;
	LIST_HEAD(, approval) approvals;
};

/* Returns a session in the manager's list, which holds nothing yet. */
struct session *session_new(struct manager *manager, struct error *err);

/* Once it has its id, lets session_by_id() find it. */
MUST_CHECK int session_index(struct session *session, struct error *err);

/* Holds its range of host ids until it has ended, which is a moment longer than init does. */
MUST_CHECK int session_keep_ids(struct session *session, struct error *err);

void session_enter_phase(struct session *session, enum session_phase phase);

/* Wakes the watches that follow events. */
void session_announce_event(struct session *session);

/* Takes it off the manager's list. It is freed with its last watch. */
void session_retire(struct session *session);

/* For a retired session that was kept as `unrecorded`. */
void session_free_if_unused(struct session *session);
