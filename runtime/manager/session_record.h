/* What is stored about each session, running or ended. */
#pragma once

#include "runtime/manager/page.h"
#include "runtime/manager/session.h"

/* Returns {id, end_reason}. A name means the caller's running session, or else its last one. */
json_t *session_record_find(struct manager *manager, const struct caller *caller,
			    const char *reference, struct error *err);

/* The whole record, as docs/api.md describes it. */
json_t *session_record_show(struct manager *manager, const struct caller *caller,
			    const char *reference, struct error *err);

/* Only {id, name, warnings}, for the caller that made it. */
json_t *session_record_brief(struct manager *manager, const char *id, struct error *err);

/* For session_list.h, which checks the caller. Adds about the record's size to `*bytes`. */
json_t *session_record_stored(struct manager *manager, int64_t number, int64_t *bytes,
			      struct error *err);

/* For the manager's own modules. The row comes first, so a crash leaves nothing unaccounted. */
MUST_CHECK int session_record_starting(const struct session *session, struct error *err);

/* Long settings take a while to spell out, so that is done while the sandbox is being built. */
MUST_CHECK int session_record_prepare(struct session *session, struct error *err);
MUST_CHECK int session_record_running(struct session *session, struct error *err);

/* Keeps all that `write` stores, records and events, or none: a crash cannot part them. */
MUST_CHECK int session_record_together(struct session *session,
				       int (*write)(void *context, struct error *err),
				       void *context, struct error *err);

/* A session that never ran leaves no record. */
MUST_CHECK int session_record_ended(const struct session *session, struct error *err);
