/*
 * Strict reading of a JSON object into a struct, driven by a table. An unknown key is an error
 * that names the nearest valid one; null is the same as absent. Strings, lists and objects in the
 * result are borrowed from the document.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "runtime/base/json.h"

/* Stores `value` in `member`, or says what was expected. The caller adds the key's name. */
typedef int field_reader(json_t *value, void *member, struct error *err);

/* A table ends with an empty row. */
struct field {
	const char *key;
	field_reader *read;
	size_t offset;
};

/* Members whose key is absent keep their value. */
MUST_CHECK int fields_read(json_t *object, const struct field *fields, void *out,
			   struct error *err);

field_reader field_string;   /* const char *, with no NUL inside */
field_reader field_bool;     /* bool */
field_reader field_count;    /* uint64_t: a whole number, 0 or more */
field_reader field_number;   /* double: a number, or the text of one as a flag gives it */
field_reader field_size;     /* uint64_t: bytes, or "64M" */
field_reader field_duration; /* int64_t, in ms: seconds, or "30s" */
field_reader field_strings;  /* json_t *: a list of strings with no NUL inside */
field_reader field_object;   /* json_t * */
field_reader field_any;      /* json_t * */

/* Returns the index of `value` in the NULL-ended `choices`, ignoring case. */
MUST_CHECK int field_choice(json_t *value, const char *const *choices, struct error *err);
