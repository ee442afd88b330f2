/*
 * A fixture is a set of sessions that end with one process, and perhaps a manager of their own.
 * It is a folder, which SESSIONCTL_FIXTURE names:
 *
 *   sessiond-fixture.ID/open   a FIFO, there until the fixture begins to end; a byte ends it
 *   sessiond-fixture.ID/root   a private state directory, a link to a shared one, or nothing if the
 *                              manager is remote
 *
 * Its sessions are those with the label fixture=ID.
 */
#pragma once

#include <limits.h>

#include "cli/invocation.h"

#define FIXTURE_PREFIX "sessiond-fixture."
#define FIXTURE_LABEL "fixture"
#define FIXTURE_OPEN "open"
#define FIXTURE_ROOT "root"

/* The folder of the fixture that `call` is in, or NULL. */
const char *fixture_current(const struct invocation *call);

/* Points into `folder`. NULL if that is not spelled like a fixture's. */
const char *fixture_id(const char *folder);

MUST_CHECK int fixture_check_open(const char *folder, struct error *err);

/* Points a local `call` at its fixture's manager, whose state directory `root` then holds. */
MUST_CHECK int fixture_choose_manager(struct invocation *call, char root[PATH_MAX],
				      struct error *err);

/* Whether this state directory is a fixture's, and so goes with it. */
bool fixture_owns_root(const char *root);

/* Before a create or a run: labels the session, if the call is in a fixture. */
MUST_CHECK int fixture_label_session(struct invocation *call, struct error *err);

/* After a create: destroys the session if the fixture ended meanwhile, and may have missed it. */
MUST_CHECK int fixture_confirm_session(const struct invocation *call, const json_t *session,
				       struct error *err);
