/*
 * Confines a command that sees the host's files, beyond what mounts can: it makes no forbidden
 * name, and reaches none of the host's unix sockets or named pipes.
 */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

/* The strings of runtime/confine/guard_list.h. */
struct guard {
	char *list;
	size_t length;
};

#define GUARD_FOREACH(entry, guard)                                                                \
	for (const char *(entry) = (guard)->list; (entry) < (guard)->list + (guard)->length;       \
	     (entry) += strlen(entry) + 1)

/* The list is kept for as long as the process lives. */
MUST_CHECK int guard_load(struct guard *guard, struct error *err);

/* Confines this process, and sends the descriptor that guard_supervisor.h needs. */
MUST_CHECK int guard_enter(const struct guard *guard, int socket_fd, struct error *err);

/* Whether `path` may not be made. If it is to be `moved` or is a link, nor may a folder above. */
bool guard_forbids(const struct guard *guard, const char *path, bool moved);
