#include "runtime/manager/events.h"

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/manager/session_state.h"

int events_record(struct session *session, const struct caller *caller, const char *type,
		  json_t *details, struct error *err)
{
	AUTO_JSON json_t *owned = json_built(details, err);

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

json_t *events_read(struct manager *manager, const char *id, int64_t after_seq, size_t limit,
		    struct error *err)
{
	json_t *rows = database_rows(manager->database, err,
				     "SELECT seq, time, type, actor AS \"by\", details FROM events"
				     " WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?",
				     AS_TEXT(id), AS_WHOLE(after_seq), AS_WHOLE(limit));
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		json_object_update_missing(row, json_object_get(row, "details"));
		json_object_del(row, "details");
		if (json_is_null(json_object_get(row, "by")))
			json_object_del(row, "by");
	}
	return rows;
}
