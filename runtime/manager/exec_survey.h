/* A look at a session's commands, for a caller that has no id to find one by. */
#pragma once

#include "runtime/manager/exec.h"

/* Those that exec_find() would find. Returns the first for NULL, and NULL after the last. */
struct exec *exec_next_background(struct session *session, struct exec *previous);

bool exec_is_running(const struct exec *exec);

/* Whether exec_write() would keep what it is given. */
bool exec_takes_input(const struct exec *exec);
