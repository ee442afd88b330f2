/* The random ids of sessions, commands and the like. */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

#define IDENTIFIER_LENGTH 16
#define IDENTIFIER_SIZE (IDENTIFIER_LENGTH + 1)

MUST_CHECK int identifier_make(char out[IDENTIFIER_SIZE], struct error *err);

bool identifier_is_valid(const char *text);
