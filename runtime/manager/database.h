/*
 * SQLite, with values bound as parameters and rows returned as JSON objects. A lone statement
 * survives a crash of the manager; a transaction also survives a loss of power.
 *
 * `sql` is always a string literal: its address finds the prepared statement. A column declared
 * JSON_TEXT comes back parsed, TIME_INTEGER (milliseconds) as RFC 3339, and FLAG_INTEGER as a
 * boolean.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/json.h"

struct database;

struct database *database_open(const char *path, struct error *err);
void database_close(struct database *database);

struct parameter {
	enum {
		PARAMETER_END,
		PARAMETER_TEXT,
		PARAMETER_WHOLE,
		PARAMETER_JSON,
	} kind;
	const char *text;
	int64_t whole;
	const json_t *json;
};

/* A null pointer is bound as NULL. */
#define AS_TEXT(value) ((struct parameter){ .kind = PARAMETER_TEXT, .text = (value) })
#define AS_WHOLE(value) ((struct parameter){ .kind = PARAMETER_WHOLE, .whole = (value) })
#define AS_JSON(value) ((struct parameter){ .kind = PARAMETER_JSON, .json = (value) })

#define PARAMETERS(...) (&((const struct parameter[]){ { 0 }, ##__VA_ARGS__, { 0 } })[1])

/* Returns how many rows changed. */
#define database_run(database, err, sql, ...)                                                      \
	database_run_with(database, "" sql, PARAMETERS(__VA_ARGS__), err)

/* Returns a list of rows. */
#define database_rows(database, err, sql, ...)                                                     \
	database_rows_with(database, "" sql, PARAMETERS(__VA_ARGS__), err)

/* Returns the first row, or JSON null if there is none. */
#define database_row(database, err, sql, ...)                                                      \
	database_row_with(database, "" sql, PARAMETERS(__VA_ARGS__), err)

MUST_CHECK int database_run_with(struct database *database, const char *sql,
				 const struct parameter *parameters, struct error *err);
json_t *database_rows_with(struct database *database, const char *sql,
			   const struct parameter *parameters, struct error *err);
json_t *database_row_with(struct database *database, const char *sql,
			  const struct parameter *parameters, struct error *err);

/* Several statements, with no parameters. */
MUST_CHECK int database_script(struct database *database, const char *sql, struct error *err);

/* One inside another can fail alone, but is kept only if the outer one is. */
MUST_CHECK int database_begin(struct database *database, struct error *err);

/* The same, but it lasts only as a lone statement does, and so waits for no disk. */
MUST_CHECK int database_begin_unsynced(struct database *database, struct error *err);

/* Commits, or rolls back if `outcome` is negative, and then leaves `err` alone. */
MUST_CHECK int database_end(struct database *database, int outcome, struct error *err);

bool database_is_in_transaction(const struct database *database);
