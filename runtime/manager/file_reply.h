/* What a built-in file operation says, made safe for a caller. All of it is hostile. No I/O. */
#pragma once

#include <limits.h>

#include "runtime/base/json.h"

/* `records` are those of builtin_protocol.h: here exactly one. */
json_t *file_reply_entry(const char *records, size_t length, struct error *err);

/* {data, next_page}, of at most `limit` entries. */
json_t *file_reply_list(const char *records, size_t length, size_t limit, struct error *err);

/* From what a failed operation wrote to standard error. Returns -1. */
int file_reply_failure(const char *bytes, size_t length, struct error *err);

/* The name that a `next_page` stands for. */
MUST_CHECK int file_reply_read_cursor(const char *cursor, char name[NAME_MAX + 1],
				      struct error *err);
