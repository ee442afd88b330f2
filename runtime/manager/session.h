/*
 * A session's life: starting, running, ending, ended. The manager holds a session until it has
 * ended; to use a pointer beyond the current turn of the loop, hold a watch on it.
 */
#pragma once

#include <sys/queue.h>

#include "runtime/base/json.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"
#include "runtime/manager/wakeup.h"

enum session_phase {
	SESSION_STARTING,
	SESSION_RUNNING,
	SESSION_ENDING,
	SESSION_ENDED,
};

/* The recorded reasons for an end. */
#define END_DESTROYED "destroyed"
#define END_COMMAND_FINISHED "command_finished"
#define END_CLIENT_GONE "client_gone"
#define END_TTL "ttl"
#define END_IDLE "idle_timeout"
#define END_SHUTDOWN "shutdown"
#define END_OUT_OF_MEMORY "out_of_memory"
#define END_INIT_DIED "init_died"
#define END_FAILED "failed"
#define END_MANAGER_DIED "manager_died"
#define END_HOST_RESTARTED "host_restarted"

struct environment;
struct idempotency;
struct session;

struct session_request {
	json_t *document; /* an environment's keys, `name` and `labels` */
	bool transient;   /* it ends with this manager, in place of waiting for the next */
	const struct idempotency *idempotency; /* or NULL */
	bool is_build;                         /* only the operator may act on it */
	const struct environment *vouched;     /* or NULL: the operator grants its hosts */
};

/* Returns a session that is starting. */
struct session *session_create(struct manager *manager, const struct caller *caller,
			       const struct session_request *request, struct error *err);

/* By id or name. One that is over gives ERROR_SESSION_ENDED. */
struct session *session_find(struct manager *manager, const struct caller *caller,
			     const char *reference, struct error *err);

/* One that has not ended, whoever owns it, or NULL. For an id that the caller may have. */
struct session *session_by_id(struct manager *manager, const char *id);

/* Kills its processes and removes all of it. Harmless if repeated. `caller` may be NULL. */
void session_end(struct session *session, const struct caller *caller, const char *reason);

const char *session_id(const struct session *session);
enum session_phase session_phase(const struct session *session);
json_t *session_warnings(const struct session *session); /* borrowed */

/* Where its commands start, and its files' relative paths. */
const char *session_default_directory(const struct session *session);

/* Adds the Entrypoint and Cmd of a new session's image to `argv`. */
MUST_CHECK int session_default_command(const struct session *session, json_t *argv,
				       struct error *err);

/* Fails unless it is running or paused; if it never started, with the cause. */
MUST_CHECK int session_check_alive(const struct session *session, struct error *err);

/* The same, but fails while it is paused too. */
MUST_CHECK int session_check_running(const struct session *session, struct error *err);

/* Between these it is not idle. They nest. */
void session_use_begin(struct session *session);
void session_use_end(struct session *session);

/* Starts zeroed. */
struct session_watch {
	struct session *session;
	bool follows_events;
	struct wakeup wakeup;
	LIST_ENTRY(session_watch) entry;
};

/* Calls `changed` soon, and after each change of phase; with `follows_events`, each event too. */
void session_watch(struct session_watch *watch, struct session *session,
		   void (*changed)(void *context), void *context);
void session_unwatch(struct session_watch *watch);
