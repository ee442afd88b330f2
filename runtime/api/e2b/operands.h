/* What E2B's calls on commands and files name: users, paths and processes. */
#pragma once

#include <limits.h>

#include "runtime/api/call.h"
#include "runtime/manager/exec.h"

/* The user travels as the name in a Basic authorization. Leaves `user` empty if there is none. */
MUST_CHECK int e2b_read_user(const struct call *call, char user[USER_MAX_LENGTH + 1],
			     struct error *err);

/* Whether it is ~ or starts with ~/. `path` may be NULL. */
bool e2b_is_in_home(const char *path);

/* Makes it absolute, since replies name it so. Only the session knows where ~ is, so that stays. */
MUST_CHECK int e2b_read_path(const struct session *session, const char *text, char path[PATH_MAX],
			     struct error *err);

/*
 * The number that stands for a command. It follows from the id, so it is the same under the next
 * manager, and it lies above every real pid.
 */
uint32_t e2b_pid(const struct exec *exec);

/* The background command that `selector`, {pid}, names. ERROR_NOT_FOUND if there is none. */
struct exec *e2b_find_process(struct session *session, json_t *selector, bool finished_too,
			      struct error *err);
