#include "runtime/manager/session_record.h"

#include <arpa/inet.h>

#include "netns/network.h"
#include "runtime/base/clock.h"
#include "runtime/manager/node.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/session_usage.h"

static const char *const steps[] = {
	"CREATE TABLE sessions ("
	"  number INTEGER PRIMARY KEY,"
	"  id TEXT NOT NULL UNIQUE,"
	"  tenant TEXT NOT NULL,"
	"  name TEXT,"
	"  labels JSON_TEXT NOT NULL,"
	"  state TEXT NOT NULL," /* starting, running, paused or ended */
	"  created_at TIME_INTEGER NOT NULL,"
	"  expires_at TIME_INTEGER,"
	"  latest_expiry INTEGER," /* bounds on extending it; 0 for none */
	"  longest_idle INTEGER,"
	"  idle_since INTEGER," /* NULL while it is in use */
	"  ended_at TIME_INTEGER,"
	"  end_reason TEXT,"
	"  environment TEXT,"
	"  environment_version INTEGER,"
	"  image TEXT NOT NULL,"
	"  image_digest TEXT NOT NULL,"
	"  settings JSON_TEXT NOT NULL," /* environment_describe(): no variable's value */
	"  warnings JSON_TEXT NOT NULL,"
	"  pid INTEGER,"
	"  address TEXT,"
	"  first_uid INTEGER NOT NULL,"
	"  cgroup JSON_TEXT,"
	"  boot_id TEXT,"
	"  usage JSON_TEXT,"
	"  spending JSON_TEXT,"
	"  idempotency_key TEXT,"
	"  request_digest TEXT,"
	"  events_pruned INTEGER NOT NULL DEFAULT 0);"
	"CREATE INDEX sessions_by_name ON sessions (tenant, name) WHERE name IS NOT NULL;"
	"CREATE UNIQUE INDEX sessions_by_key ON sessions (tenant, idempotency_key)"
	"  WHERE idempotency_key IS NOT NULL;"
	"CREATE INDEX sessions_by_end ON sessions (ended_at)",
	"CREATE INDEX sessions_by_tenant ON sessions (tenant, number);"
	"CREATE INDEX sessions_running ON sessions (tenant, number) WHERE ended_at IS NULL",
	NULL,
};

const struct schema schema_sessions = { "sessions", steps };

#define PUBLIC_COLUMNS                                                                             \
	"id, name, labels, tenant, state, created_at, expires_at, ended_at, end_reason, "          \
	"environment,"                                                                             \
	" environment_version, image, image_digest, warnings, pid, address, first_uid,"            \
	" events_pruned, usage, settings"

/* About what a record takes beside its settings and labels. */
#define RECORD_OVERHEAD_BYTES 512

/* ?2 is the caller's tenant and ?3 its one session, or NULL for any. */
#define VISIBLE "state != 'starting' AND tenant = coalesce(?2, tenant) AND id = coalesce(?3, id)"

static const char *only_session(const struct caller *caller)
{
	return *caller->session ? caller->session : NULL;
}

json_t *session_record_find(struct manager *manager, const struct caller *caller,
			    const char *reference, struct error *err)
{
	json_t *row = json_null();

	if (identifier_is_valid(reference) || identifier_node(reference))
		row = database_row(manager->database, err,
				   "SELECT id, end_reason FROM sessions WHERE id = ?1 AND " VISIBLE,
				   AS_TEXT(reference), AS_TEXT(caller_scope(caller)),
				   AS_TEXT(only_session(caller)));
	if (json_is_null(row))
		row = database_row(manager->database, err,
				   "SELECT id, end_reason FROM sessions WHERE name = ?1"
				   " AND tenant = ?2 AND " VISIBLE " ORDER BY number DESC LIMIT 1",
				   AS_TEXT(reference), AS_TEXT(caller->tenant),
				   AS_TEXT(only_session(caller)));
	if (!json_is_null(row))
		return row;
	if (node_check_id(manager, reference, err) < 0)
		return NULL;
	error_set(err, ERROR_NOT_FOUND, "there is no session \"%s\"", reference);
	error_remedy(err, "give a whole id or a name; `sessionctl ls --all` lists them");
	return NULL;
}

static void complete(const struct manager *manager, json_t *row)
{
	const struct session *session;

	json_object_update(row, json_object_get(row, "settings"));
	json_object_del(row, "settings");
	TAILQ_FOREACH(session, &manager->unrecorded, entry)
		if (strcmp(session->id, json_text(row, "id", "")) == 0)
			json_object_update_new(
				row, json_pack("{ss so ss sn}", "state", "ended", "ended_at",
					       json_from_time(session->ended_at), "end_reason",
					       session->end_reason, "pid"));
}

json_t *session_record_show(struct manager *manager, const struct caller *caller,
			    const char *reference, struct error *err)
{
	AUTO_JSON json_t *found = session_record_find(manager, caller, reference, err);

	if (!found)
		return NULL;

	json_t *row = database_row(manager->database, err,
				   "SELECT " PUBLIC_COLUMNS " FROM sessions WHERE id = ?",
				   AS_TEXT(json_text(found, "id", "")));
	const struct session *session = session_by_id(manager, json_text(found, "id", ""));

	complete(manager, row);
	if (session && session->state == SESSION_RUNNING)
		json_object_set_new(row, "usage", session_usage(session));
	return row;
}

json_t *session_record_brief(struct manager *manager, const char *id, struct error *err)
{
	return database_row(manager->database, err,
			    "SELECT id, name, warnings FROM sessions WHERE id = ?", AS_TEXT(id));
}

json_t *session_record_stored(struct manager *manager, int64_t number, int64_t *bytes,
			      struct error *err)
{
	json_t *row = database_row(manager->database, err,
				   "SELECT " PUBLIC_COLUMNS ", length(settings) + length(labels)"
				   " AS bytes FROM sessions WHERE number = ?",
				   AS_WHOLE(number));

	*bytes += json_whole(row, "bytes") + RECORD_OVERHEAD_BYTES;
	json_object_del(row, "bytes");
	complete(manager, row);
	return row;
}

int session_record_starting(const struct session *session, struct error *err)
{
	const struct session_origin *origin = &session->origin;
	const struct lifetime *life = &session->lifetime;
	const struct environment *environment = session->environment;
	AUTO_JSON json_t *cgroup = cgroup_to_json(&session->cgroup);

	if (!json_built(cgroup, err))
		return -1;
	return database_run(
		session->manager->database, err,
		"INSERT INTO sessions (id, tenant, name, labels, state, created_at, image,"
		" image_digest, settings, warnings, first_uid, cgroup, boot_id, expires_at,"
		" latest_expiry, longest_idle, environment, environment_version, idempotency_key,"
		" request_digest)"
		" VALUES (?, ?, ?, coalesce(?, '{}'), 'starting', ?, ?, ?, '{}', ?, ?, ?, ?,"
		" nullif(?, 0), ?, ?, nullif(?, ''), nullif(?, 0), nullif(?, ''), nullif(?, ''))",
		AS_TEXT(session->id), AS_TEXT(session->creator.tenant), AS_TEXT(environment->name),
		AS_JSON(environment->labels), AS_WHOLE(clock_wall_ms()),
		AS_TEXT(environment->image ?: ""), AS_TEXT(session->image.digest),
		AS_JSON(session->warnings), AS_WHOLE(session->first_id), AS_JSON(cgroup),
		AS_TEXT(session->manager->boot_id), AS_WHOLE(life->expires_at),
		AS_WHOLE(life->latest_expiry), AS_WHOLE(life->longest_idle_ms),
		AS_TEXT(origin->environment), AS_WHOLE(origin->environment_version),
		AS_TEXT(origin->idempotency.key_digest),
		AS_TEXT(origin->idempotency.request_digest));
}

int session_record_prepare(struct session *session, struct error *err)
{
	AUTO_JSON json_t *settings = environment_describe(session->environment);

	session->unstored_settings = json_dumps(settings, JSON_COMPACT);
	return session->unstored_settings ? 0
					  : error_sys(err, "cannot hold the session's settings");
}

int session_record_running(struct session *session, struct error *err)
{
	AUTO_FREE char *settings = take_ptr(&session->unstored_settings);
	struct in_addr address = { htonl(network_link_address(session->link)) };
	char text[INET_ADDRSTRLEN];

	return database_run(
		session->manager->database, err,
		"UPDATE sessions SET state = 'running', pid = ?, address = ?, idle_since = ?,"
		" settings = ? WHERE id = ?",
		AS_WHOLE(session->pid), AS_TEXT(inet_ntop(AF_INET, &address, text, sizeof(text))),
		AS_WHOLE(clock_wall_ms()), AS_TEXT(settings), AS_TEXT(session->id));
}

int session_record_together(struct session *session, int (*write)(void *context, struct error *err),
			    void *context, struct error *err)
{
	struct database *database = session->manager->database;
	int64_t last_seq = session->last_seq;

	if (database_begin_unsynced(database, err) < 0)
		return -1;
	if (database_end(database, write(context, err), err) == 0)
		return 0;
	session->last_seq = last_seq;
	return -1;
}

int session_record_ended(const struct session *session, struct error *err)
{
	struct database *database = session->manager->database;

	if (!session->has_run)
		return database_run(database, err, "DELETE FROM sessions WHERE id = ?",
				    AS_TEXT(session->id));
	return database_run(database, err,
			    "UPDATE sessions SET state = 'ended', ended_at = ?, end_reason = ?,"
			    " usage = ?, pid = NULL, cgroup = NULL, boot_id = NULL WHERE id = ?",
			    AS_WHOLE(session->ended_at), AS_TEXT(session->end_reason),
			    AS_JSON(session->last_usage), AS_TEXT(session->id));
}
