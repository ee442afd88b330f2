/* Requests about one path in a session, as the user that -u names. */
#pragma once

#include "cli/invocation.h"
#include "cli/location.h"

/* `operation` is what follows "/files" in the route. Returns `url`. */
struct url *session_files_url(struct url *url, const struct invocation *call,
			      const struct location *location, const char *operation);

/* The entry of what the path leads to; JSON's null, with `err` set too, if there is none. */
json_t *session_files_examine(const struct invocation *call, const struct location *location,
			      struct error *err);

bool session_files_is_folder(const json_t *entry);

/* If `to` is a folder, it becomes `name` in that folder. `path` then holds its path. */
MUST_CHECK int session_files_descend(const struct invocation *call, struct location *to,
				     const char *name, char path[PATH_MAX], struct error *err);
