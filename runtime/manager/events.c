#include "runtime/manager/events.h"

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/manager/base64.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

#define ROWS_A_READ 32
#define MOST_PATH_BYTES 1024

static const char *const steps[] = {
	"CREATE TABLE events ("
	"  number INTEGER PRIMARY KEY,"
	"  tenant TEXT NOT NULL,"
	"  session TEXT NOT NULL," /* or "tenant:NAME", for what concerns no one session */
	"  seq INTEGER NOT NULL,"
	"  time TIME_INTEGER NOT NULL,"
	"  type TEXT NOT NULL,"
	"  actor TEXT,"
	"  details JSON_TEXT NOT NULL);"
	"CREATE UNIQUE INDEX events_by_session ON events (session, seq);"
	"CREATE TRIGGER count_pruned AFTER DELETE ON events BEGIN"
	"  UPDATE sessions SET events_pruned = max(events_pruned, OLD.seq) WHERE id = OLD.session;"
	"  UPDATE tenants SET events_pruned = max(events_pruned, OLD.seq)"
	"    WHERE name = OLD.tenant AND OLD.session = 'tenant:' || name;"
	"END",
	NULL,
};

const struct schema schema_events = { "events", steps };

int events_record(struct session *session, const struct caller *caller, const char *type,
		  json_t *details, struct error *err)
{
	AUTO_JSON json_t *owned = json_built(details, err);

	if (owned && !event_budget_admits(&session->event_budget, type, owned))
		return 0;
	if (!owned ||
	    database_run(session->manager->database, err,
			 "INSERT INTO events (tenant, session, seq, time, type, actor, details)"
			 " VALUES (?, ?, ?, ?, ?, ?, ?)",
			 AS_TEXT(session->creator.tenant), AS_TEXT(session->id),
			 AS_WHOLE(session->last_seq + 1), AS_WHOLE(clock_wall_ms()), AS_TEXT(type),
			 AS_TEXT(caller ? caller->actor : NULL), AS_JSON(owned)) < 0)
		return error_prefix(err, "cannot record %s", type);
	session->last_seq++;
	session_announce_event(session);
	return 0;
}

void events_note(struct session *session, const struct caller *caller, const char *type,
		 json_t *details)
{
	struct error err;

	if (events_record(session, caller, type, details, &err) < 0)
		log_line("session %s: %s", session->id, err.message);
}

int events_set_path(json_t *details, const char *key, const char *path, struct error *err)
{
	size_t length = strlen(path);
	char flag[32];

	if (length <= MOST_PATH_BYTES)
		return base64_set_bytes(details, key, path, length, err);
	snprintf(flag, sizeof(flag), "%s_truncated", key);
	if (json_object_set_new(details, flag, json_true()) < 0)
		return error_sys(err, "cannot hold the event");
	return base64_set_bytes(details, key, path,
				MOST_PATH_BYTES - text_partial_utf8(path, MOST_PATH_BYTES), err);
}

/* Turns a row into an event. Returns about how many bytes that takes. */
static int64_t present(json_t *row)
{
	int64_t bytes = json_whole(row, "bytes") + EVENT_OVERHEAD_BYTES;

	json_object_del(row, "bytes");
	json_object_update_missing(row, json_object_get(row, "details"));
	json_object_del(row, "details");
	if (json_is_null(json_object_get(row, "by")))
		json_object_del(row, "by");
	return bytes;
}

json_t *events_read(struct manager *manager, const char *id, int64_t after_seq, size_t limit,
		    struct error *err)
{
	AUTO_JSON json_t *events = json_array();
	struct page page = { .limit = limit };
	size_t i = ROWS_A_READ;
	int64_t bytes = 0;

	while (i == ROWS_A_READ && json_array_size(events) <= page.limit) {
		AUTO_JSON json_t *rows =
			database_rows(manager->database, err,
				      "SELECT seq, time, type, actor AS \"by\", details,"
				      " length(CAST(details AS BLOB)) AS bytes FROM events"
				      " WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?",
				      AS_TEXT(id), AS_WHOLE(after_seq), AS_WHOLE(ROWS_A_READ));

		if (!rows)
			return NULL;
		for (i = 0; i < json_array_size(rows) && json_array_size(events) <= page.limit;
		     i++) {
			json_t *row = json_array_get(rows, i);

			if (bytes >= PAGE_BYTES)
				page.limit = json_array_size(events);
			bytes += present(row);
			after_seq = json_whole(row, "seq");
			if (json_array_append(events, row) < 0)
				return json_built(NULL, err);
		}
	}
	return page_from_rows(&page, take_ptr(&events), "seq", err);
}

struct log_name {
	char text[sizeof("tenant:") + TENANT_SIZE];
};

static struct log_name tenant_log(const char *tenant)
{
	struct log_name name;

	snprintf(name.text, sizeof(name.text), "tenant:%s", tenant);
	return name;
}

/* What the operator, the declared files or the manager itself does is always stored. */
static bool tenant_log_admits(struct manager *manager, const char *name,
			      const struct caller *caller, const char *type, const json_t *details)
{
	struct error ignored;
	bool is_metered = caller && *caller->token && !caller_is_operator(caller);
	struct tenant *tenant = is_metered ? tenant_find(manager, name, &ignored) : NULL;

	return !tenant || event_budget_admits(&tenant->event_budget, type, details);
}

int events_record_for_tenant(struct manager *manager, const char *tenant,
			     const struct caller *caller, const char *type, json_t *details,
			     struct error *err)
{
	AUTO_JSON json_t *owned = json_built(details, err);
	struct log_name log = tenant_log(tenant);

	if (owned && !tenant_log_admits(manager, tenant, caller, type, owned))
		return 0;
	if (!owned ||
	    database_run(
		    manager->database, err,
		    "INSERT INTO events (tenant, session, seq, time, type, actor, details)"
		    " VALUES (?1, ?2,"
		    " 1 + coalesce((SELECT max(seq) FROM events WHERE session = ?2),"
		    " (SELECT events_pruned FROM tenants WHERE name = ?1), 0), ?3, ?4, ?5, ?6)",
		    AS_TEXT(tenant), AS_TEXT(log.text), AS_WHOLE(clock_wall_ms()), AS_TEXT(type),
		    AS_TEXT(caller ? caller->actor : NULL), AS_JSON(owned)) < 0)
		return error_prefix(err, "cannot record %s", type);
	return 0;
}

json_t *events_read_for_tenant(struct manager *manager, const char *tenant, int64_t after_seq,
			       size_t limit, struct error *err)
{
	struct log_name log = tenant_log(tenant);

	return events_read(manager, log.text, after_seq, limit, err);
}
