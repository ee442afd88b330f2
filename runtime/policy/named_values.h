/* Readers for names, and for objects of named strings. */
#pragma once

#include "runtime/base/fields.h"

#define NAME_MAX_LENGTH 63

#define LABELS_MAX 64
#define LABEL_MAX_KEY 128
#define LABEL_MAX_VALUE 1024

#define VARIABLES_MAX 4096
#define VARIABLES_MAX_BYTES (1024 * 1024)
/* The kernel's limit on one "NAME=VALUE", with its terminator. */
#define VARIABLE_MAX_BYTES (128 * 1024)

/* const char *: the name of a session or other stored object, [A-Za-z0-9][A-Za-z0-9._-]{0,62}. */
field_reader field_name;

/* json_t *: an object of label keys and string values. */
field_reader field_labels;

/* json_t *: an object of valid variable names and string values. No error quotes a value. */
field_reader field_variables;
