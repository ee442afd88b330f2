/* The record of background commands, which outlive their clients and the manager. */
#pragma once

#include "runtime/manager/exec.h"
#include "runtime/manager/page.h"

#define EXEC_MAX_BACKGROUND 64

/* `session` is an id from session_record_find(), which checks the caller. */
json_t *exec_background_list(struct manager *manager, const char *session, const struct page *page,
			     struct error *err);
json_t *exec_background_show(struct manager *manager, const char *session, const char *id,
			     struct error *err);

/* The rest is for the manager's own modules. */
MUST_CHECK int exec_background_store(const struct exec *exec, const json_t *argv,
				     struct error *err);

/* Makes its result, and stores that with its event. */
void exec_background_settle(struct exec *exec);

/* Releases its socket, and forgets the oldest finished command's output if there are many. */
void exec_background_finish(struct exec *exec);

/* After a restart: first all that were running, then each one's socket, then those with none. */
MUST_CHECK int exec_background_load(struct session *session, struct error *err);
void exec_background_reconnect(struct session *session, const char *id, int fd);
void exec_background_conclude_lost(struct session *session);
