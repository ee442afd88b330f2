/*
 * Everything that sessionctl itself prints. All text passes through text_escape() here, so nothing
 * that a session or the manager says can steer a terminal.
 */
#pragma once

#include "runtime/base/json.h"

#define CELL_SIZE 256

/* Notes never show `secret`, even if an operand or a reply holds it. */
void print_conceal(const char *secret);

/* To standard error, after "sessionctl: ". */
void print_note(const char *format, ...) PRINTF(1, 2);
void print_failure(const struct error *err);
void print_warnings(const json_t *warnings);

/* The rest go to standard output. */
void print_escaped(const char *text);
void print_line(const char *text);
void print_json(const json_t *value);
void print_json_line(const json_t *value);

/* Any value on one line, with no newline after it: strings bare, lists joined by ", ". */
void print_value(const json_t *value);

/* An object as lines of "key: value", nested ones indented. */
void print_record(const json_t *record);

/* A table ends with an empty row. */
struct column {
	const char *heading;
	const char *key;

	/* Optional. Returns the cell's text, which it may build in `out`. */
	const char *(*format)(const json_t *record, const char *key, char out[CELL_SIZE]);
};

void print_table(const struct column *columns, const json_t *records);

/* Fails if any of it could not be written. */
MUST_CHECK int print_flush(struct error *err);
