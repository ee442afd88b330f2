#include "runtime/manager/exec_background.h"

#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/manager/exec_outcome.h"
#include "runtime/manager/exec_state.h"
#include "runtime/manager/init_link.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/session_record.h"

/* Of each session's finished commands. */
#define OUTPUTS_KEPT 16
#define RECORDS_KEPT 1000

static const char *const steps[] = {
	"CREATE TABLE execs ("
	"  number INTEGER PRIMARY KEY,"
	"  id TEXT NOT NULL UNIQUE,"
	"  session TEXT NOT NULL,"
	"  argv JSON_TEXT NOT NULL,"
	"  started_at TIME_INTEGER NOT NULL,"
	"  timeout INTEGER NOT NULL,"
	"  ends_session INTEGER NOT NULL,"
	"  input_open FLAG_INTEGER NOT NULL,"
	"  terminal FLAG_INTEGER NOT NULL,"
	"  result JSON_TEXT);"
	"CREATE INDEX execs_by_session ON execs (session);"
	"CREATE TRIGGER forget_execs AFTER DELETE ON sessions BEGIN"
	"  DELETE FROM execs WHERE session = OLD.id;"
	"END",
	NULL,
};

const struct schema schema_execs = { "execs", steps };

#define PUBLIC_COLUMNS                                                                             \
	"id, session, argv, iif(result IS NULL, 'running', 'exited') AS state, started_at, "       \
	"terminal, input_open AS open_stdin, result"

json_t *exec_background_list(struct manager *manager, const char *session, const struct page *page,
			     struct error *err)
{
	json_t *rows = database_rows(
		manager->database, err,
		"SELECT " PUBLIC_COLUMNS " FROM execs WHERE session = ?1 AND number >"
		" coalesce((SELECT number FROM execs WHERE session = ?1 AND id = ?2), 0)"
		" ORDER BY number LIMIT ?3",
		AS_TEXT(session), AS_TEXT(page->after), AS_WHOLE(page->limit + 1));

	return page_from_rows(page, rows, "id", err);
}

json_t *exec_background_show(struct manager *manager, const char *session, const char *id,
			     struct error *err)
{
	json_t *row =
		database_row(manager->database, err,
			     "SELECT " PUBLIC_COLUMNS " FROM execs WHERE session = ? AND id = ?",
			     AS_TEXT(session), AS_TEXT(id));

	if (!json_is_null(row))
		return row;
	error_set(err, ERROR_NOT_FOUND, "session %s has no background command \"%s\"", session, id);
	error_remedy(err, "see `sessionctl execs %s`", session);
	return NULL;
}

int exec_background_store(const struct exec *exec, const json_t *argv, struct error *err)
{
	struct database *database = exec->session->manager->database;

	if (database_run(database, err,
			 "DELETE FROM execs WHERE number IN (SELECT number FROM execs"
			 " WHERE session = ? AND result IS NOT NULL"
			 " ORDER BY number DESC LIMIT -1 OFFSET ?)",
			 AS_TEXT(exec->session->id), AS_WHOLE(RECORDS_KEPT)) < 0)
		return -1;
	return database_run(database, err,
			    "INSERT INTO execs (id, session, argv, started_at, timeout,"
			    " ends_session, input_open, terminal) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			    AS_TEXT(exec->id), AS_TEXT(exec->session->id), AS_JSON(argv),
			    AS_WHOLE(exec->started_at), AS_WHOLE(exec->timeout_ms),
			    AS_WHOLE(exec->ends_session), AS_WHOLE(!exec->outbox.input_ended),
			    AS_WHOLE(exec->terminal));
}

static void release_socket(struct session *session, const char *id)
{
	struct error err;

	if (session->state == SESSION_RUNNING &&
	    init_link_tell(session, INIT_RELEASE, id, &err) < 0 && err.code != ERROR_SESSION_ENDED)
		log_error(&err);
}

static void forget_oldest_output(struct session *session)
{
	struct exec *exec, *oldest = NULL;
	size_t finished = 0;

	TAILQ_FOREACH(exec, &session->execs, entry)
		if (exec->phase == PHASE_DONE && finished++ == 0)
			oldest = exec;
	if (finished > OUTPUTS_KEPT)
		exec_free(oldest);
}

static int write_result(void *context, struct error *err)
{
	struct exec *exec = context;

	exec_outcome_settle(exec);
	return database_run(exec->session->manager->database, err,
			    "UPDATE execs SET result = ? WHERE id = ?", AS_JSON(exec->result),
			    AS_TEXT(exec->id));
}

void exec_background_settle(struct exec *exec)
{
	struct error err;

	if (session_record_together(exec->session, write_result, exec, &err) < 0)
		log_error(&err);
	if (!exec->result)
		exec_outcome_settle(exec);
}

void exec_background_finish(struct exec *exec)
{
	struct session *session = exec->session;

	release_socket(session, exec->id);
	TAILQ_REMOVE(&session->execs, exec, entry);
	TAILQ_INSERT_TAIL(&session->execs, exec, entry);
	forget_oldest_output(session);
}

int exec_background_load(struct session *session, struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		session->manager->database, err,
		"SELECT id, started_at + 0 AS started_ms, timeout, ends_session, input_open"
		" FROM execs WHERE session = ? AND result IS NULL",
		AS_TEXT(session->id));
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		struct exec *exec = exec_new(session, true, err);

		if (!exec)
			return -1;
		text_copy(exec->id, sizeof(exec->id), json_text(row, "id", ""));
		exec->phase = PHASE_RUNNING;
		exec->started_at = json_whole(row, "started_ms");
		exec->timeout_ms = json_whole(row, "timeout");
		exec->ends_session = json_whole(row, "ends_session");
		exec->outbox.input_ended = json_is_false(json_object_get(row, "input_open"));
	}
	return rows ? 0 : -1;
}

void exec_background_reconnect(struct session *session, const char *id, int fd)
{
	struct exec *exec = exec_find(session, id);

	if (exec && exec->phase == PHASE_RUNNING && exec->fd < 0 && fd >= 0) {
		exec_connect(exec, fd);
		return;
	}
	close_fd(&fd);
	release_socket(session, id);
}

void exec_background_conclude_lost(struct session *session)
{
	struct exec *exec;

	TAILQ_FOREACH(exec, &session->execs, entry)
		if (exec->fd < 0)
			exec_conclude(exec);
}
