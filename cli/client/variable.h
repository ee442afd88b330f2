/* The caller's environment, in which an empty variable counts as unset. */
#pragma once

#include <stdlib.h>

/* Returns NULL if it is unset. */
static inline const char *variable_get(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}
