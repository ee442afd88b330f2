#include "runtime/manager/database.h"

#include <sqlite3.h>
#include <string.h>

#define MAX_STATEMENTS 256

struct database {
	sqlite3 *handle;
	unsigned depth; /* of transactions */
	bool syncs;     /* each commit may be waiting for the disk */
	size_t statement_count;
	struct {
		const char *sql;
		sqlite3_stmt *prepared;
	} statements[MAX_STATEMENTS];
};

static int failure(const struct database *database, struct error *err)
{
	int code = sqlite3_errcode(database->handle);
	bool full = code == SQLITE_FULL ||
		    (code == SQLITE_IOERR && sqlite3_system_errno(database->handle) == ENOSPC);

	error_set(err, full ? ERROR_NO_SPACE : ERROR_INTERNAL, "cannot use the state database: %s",
		  sqlite3_errmsg(database->handle));
	return full ? error_remedy(err, "free some space on the state directory's disk") : -1;
}

int database_script(struct database *database, const char *sql, struct error *err)
{
	if (sqlite3_exec(database->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
		return failure(database, err);
	return 0;
}

struct database *database_open(const char *path, struct error *err)
{
	const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOFOLLOW |
			  SQLITE_OPEN_NOMUTEX;
	struct database *database = calloc(1, sizeof(*database));

	if (!database) {
		error_sys(err, "cannot open %s", path);
		return NULL;
	}
	if (sqlite3_open_v2(path, &database->handle, flags, NULL) != SQLITE_OK)
		failure(database, err);
	else if (database_script(database,
				 "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
				 "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY",
				 err) == 0)
		return database;
	error_prefix(err, "%s", path);
	database_close(database);
	return NULL;
}

void database_close(struct database *database)
{
	if (!database)
		return;
	for (size_t i = 0; i < database->statement_count; i++)
		sqlite3_finalize(database->statements[i].prepared);
	sqlite3_close(database->handle);
	free(database);
}

static sqlite3_stmt *prepare(struct database *database, const char *sql, struct error *err)
{
	size_t count = database->statement_count;
	sqlite3_stmt *prepared;

	for (size_t i = 0; i < count; i++)
		if (database->statements[i].sql == sql)
			return database->statements[i].prepared;
	if (count == MAX_STATEMENTS) {
		error_set(err, ERROR_INTERNAL, "too many kinds of SQL statement");
		return NULL;
	}
	if (sqlite3_prepare_v3(database->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared,
			       NULL) != SQLITE_OK) {
		failure(database, err);
		return NULL;
	}
	database->statements[count].sql = sql;
	database->statements[count].prepared = prepared;
	database->statement_count++;
	return prepared;
}

static int bind(sqlite3_stmt *statement, int index, const struct parameter *parameter)
{
	if (parameter->kind == PARAMETER_WHOLE)
		return sqlite3_bind_int64(statement, index, parameter->whole);
	if (!parameter->json)
		return sqlite3_bind_text(statement, index, parameter->text, -1, SQLITE_STATIC);

	char *text = json_dumps(parameter->json, JSON_COMPACT | JSON_ENCODE_ANY);
	return text ? sqlite3_bind_text(statement, index, text, -1, free) : SQLITE_NOMEM;
}

static json_t *read_value(sqlite3_stmt *statement, int column)
{
	const char *declared = sqlite3_column_decltype(statement, column);
	int type = sqlite3_column_type(statement, column);

	if (type == SQLITE_NULL)
		return json_null();
	if (declared && strcmp(declared, "TIME_INTEGER") == 0)
		return json_from_time(sqlite3_column_int64(statement, column));
	if (declared && strcmp(declared, "FLAG_INTEGER") == 0)
		return json_boolean(sqlite3_column_int(statement, column));
	if (type == SQLITE_INTEGER)
		return json_integer(sqlite3_column_int64(statement, column));

	const char *text = (const char *)sqlite3_column_text(statement, column);
	if (text && declared && strcmp(declared, "JSON_TEXT") == 0)
		return json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
	return json_string(text);
}

static json_t *read_row(sqlite3_stmt *statement)
{
	AUTO_JSON json_t *row = json_object();

	for (int column = 0; column < sqlite3_column_count(statement); column++)
		if (json_object_set_new(row, sqlite3_column_name(statement, column),
					read_value(statement, column)) < 0)
			return NULL;
	return take_ptr(&row);
}

static int step(struct database *database, sqlite3_stmt *statement,
		const struct parameter *parameters, json_t *rows, struct error *err)
{
	int status;

	for (int i = 0; parameters[i].kind != PARAMETER_END; i++)
		if (bind(statement, i + 1, &parameters[i]) != SQLITE_OK)
			return failure(database, err);
	while ((status = sqlite3_step(statement)) == SQLITE_ROW)
		if (json_array_append_new(rows, read_row(statement)) < 0)
			return error_set(err, ERROR_INTERNAL, "cannot read a stored record");
	return status == SQLITE_DONE ? 0 : failure(database, err);
}

static int execute(struct database *database, const char *sql, const struct parameter *parameters,
		   json_t *rows, struct error *err)
{
	sqlite3_stmt *statement = prepare(database, sql, err);

	if (!statement)
		return -1;

	int outcome = step(database, statement, parameters, rows, err);
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
	return outcome;
}

int database_run_with(struct database *database, const char *sql,
		      const struct parameter *parameters, struct error *err)
{
	if (execute(database, sql, parameters, NULL, err) < 0)
		return -1;
	return sqlite3_changes(database->handle);
}

json_t *database_rows_with(struct database *database, const char *sql,
			   const struct parameter *parameters, struct error *err)
{
	AUTO_JSON json_t *rows = json_array();

	return execute(database, sql, parameters, rows, err) < 0 ? NULL : take_ptr(&rows);
}

json_t *database_row_with(struct database *database, const char *sql,
			  const struct parameter *parameters, struct error *err)
{
	AUTO_JSON json_t *rows = database_rows_with(database, sql, parameters, err);

	if (!rows)
		return NULL;
	return json_array_size(rows) ? json_incref(json_array_get(rows, 0)) : json_null();
}

static int begin(struct database *database, const char *sql, struct error *err)
{
	if (database_script(database, database->depth ? "SAVEPOINT nested" : sql, err) < 0)
		return -1;
	database->depth++;
	return 0;
}

static void stop_syncing(struct database *database)
{
	if (database->syncs && !database->depth)
		database->syncs = sqlite3_exec(database->handle, "PRAGMA synchronous = NORMAL",
					       NULL, NULL, NULL) != SQLITE_OK;
}

int database_begin(struct database *database, struct error *err)
{
	database->syncs = true;

	int outcome = begin(database, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE", err);
	stop_syncing(database);
	return outcome;
}

int database_begin_unsynced(struct database *database, struct error *err)
{
	return begin(database, "BEGIN IMMEDIATE", err);
}

bool database_is_in_transaction(const struct database *database)
{
	return database->depth > 0;
}

static int end_nested(struct database *database, int outcome, struct error *err)
{
	if (outcome >= 0)
		return database_script(database, "RELEASE nested", err);
	sqlite3_exec(database->handle, "ROLLBACK TO nested; RELEASE nested", NULL, NULL, NULL);
	return -1;
}

int database_end(struct database *database, int outcome, struct error *err)
{
	if (--database->depth > 0)
		return end_nested(database, outcome, err);
	if (outcome >= 0)
		outcome = database_script(database, "COMMIT", err);
	if (outcome < 0)
		sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
	stop_syncing(database);
	return outcome < 0 ? -1 : 0;
}
