/* The names of secrets, which are also those of the variables that hold their placeholders. */
#pragma once

#include "runtime/base/fields.h"

#define SECRET_NAME_SIZE 64
#define SECRETS_MAX_IN_SESSION 64

/* The error does not quote `name`: it may be a value that was given in the wrong place. */
MUST_CHECK int secret_name_check(const char *name, struct error *err);

/* json_t *: a new list of names, sorted and without duplicates. Release it even after a failure. */
field_reader field_secret_names;

bool secret_names_hold(const json_t *names, const char *name);
