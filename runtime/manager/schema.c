#include "runtime/manager/schema.h"

/* Step N leads from version N to N + 1. A released step never changes: add another. */
static const char *const steps[] = {
	"CREATE TABLE sessions ("
	"  number INTEGER PRIMARY KEY,"
	"  id TEXT NOT NULL UNIQUE,"
	"  tenant TEXT NOT NULL,"
	"  name TEXT,"
	"  labels JSON_TEXT NOT NULL,"
	"  state TEXT NOT NULL," /* starting, running or ended */
	"  created_at TIME_INTEGER NOT NULL,"
	"  ended_at TIME_INTEGER,"
	"  end_reason TEXT,"
	"  image TEXT NOT NULL,"
	"  image_digest TEXT NOT NULL,"
	"  settings JSON_TEXT NOT NULL," /* environment_describe(): no variable's value */
	"  warnings JSON_TEXT NOT NULL,"
	"  pid INTEGER,"
	"  address TEXT,"
	"  first_uid INTEGER NOT NULL,"
	"  cgroup JSON_TEXT,"
	"  boot_id TEXT,"
	"  events_pruned INTEGER NOT NULL DEFAULT 0);"
	"CREATE INDEX sessions_by_name ON sessions (tenant, name) WHERE name IS NOT NULL;"
	"CREATE INDEX sessions_by_end ON sessions (ended_at);"

	/* The synthetic address of each listed name that a session has looked up. */
	"CREATE TABLE session_names ("
	"  session TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  address INTEGER NOT NULL,"
	"  PRIMARY KEY (session, name)) WITHOUT ROWID;"

	/* Background commands. The others end with their client's connection. */
	"CREATE TABLE execs ("
	"  number INTEGER PRIMARY KEY,"
	"  id TEXT NOT NULL UNIQUE,"
	"  session TEXT NOT NULL,"
	"  argv JSON_TEXT NOT NULL,"
	"  started_at TIME_INTEGER NOT NULL,"
	"  timeout INTEGER NOT NULL,"
	"  ends_session INTEGER NOT NULL,"
	"  input_open INTEGER NOT NULL,"
	"  result JSON_TEXT);"
	"CREATE INDEX execs_by_session ON execs (session);"

	"CREATE TRIGGER session_ended AFTER UPDATE OF ended_at ON sessions BEGIN"
	"  DELETE FROM session_names WHERE session = OLD.id;"
	"END;"
	"CREATE TRIGGER session_deleted AFTER DELETE ON sessions BEGIN"
	"  DELETE FROM execs WHERE session = OLD.id;"
	"END;"

	"CREATE TABLE events ("
	"  number INTEGER PRIMARY KEY,"
	"  tenant TEXT NOT NULL,"
	"  session TEXT NOT NULL,"
	"  seq INTEGER NOT NULL,"
	"  time TIME_INTEGER NOT NULL,"
	"  type TEXT NOT NULL,"
	"  actor TEXT,"
	"  details JSON_TEXT NOT NULL);"
	"CREATE UNIQUE INDEX events_by_session ON events (session, seq);"
	"CREATE TRIGGER event_pruned AFTER DELETE ON events BEGIN"
	"  UPDATE sessions SET events_pruned = max(events_pruned, OLD.seq) WHERE id = OLD.session;"
	"END;"

	/* Tenants that import the same bytes share the tree, and each has a row. */
	"CREATE TABLE images ("
	"  tenant TEXT NOT NULL,"
	"  digest TEXT NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  entries INTEGER NOT NULL,"
	"  warnings JSON_TEXT NOT NULL,"
	"  created_at TIME_INTEGER NOT NULL,"
	"  PRIMARY KEY (tenant, digest));"
	"CREATE TABLE image_names ("
	"  tenant TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  is_source INTEGER NOT NULL," /* a client's key for a file, which is never listed */
	"  digest TEXT NOT NULL,"
	"  PRIMARY KEY (tenant, name),"
	"  FOREIGN KEY (tenant, digest) REFERENCES images ON DELETE CASCADE);",
};

static int upgrade(struct database *database, size_t version, struct error *err)
{
	char stamp[64];

	for (; version < COUNT_OF(steps); version++)
		if (database_script(database, steps[version], err) < 0)
			return error_prefix(err, "cannot upgrade from version %zu", version);
	snprintf(stamp, sizeof(stamp), "PRAGMA user_version = %zu", version);
	return database_script(database, stamp, err);
}

int schema_apply(struct database *database, struct error *err)
{
	AUTO_JSON json_t *row = database_row(database, err, "PRAGMA user_version");
	size_t version = json_whole(row, "user_version");

	if (!row)
		return -1;
	if (version > COUNT_OF(steps)) {
		error_set(err, ERROR_UNSUPPORTED,
			  "the state database has version %zu, and this release reads up to %zu",
			  version, COUNT_OF(steps));
		return error_remedy(err, "run the release that wrote it, or use another --root");
	}
	if (version == COUNT_OF(steps))
		return 0;
	if (database_begin(database, err) < 0)
		return -1;
	return database_end(database, upgrade(database, version, err), err);
}
