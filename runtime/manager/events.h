/* The audit log of each session and of each tenant: events numbered from 1, which outlive them. */
#pragma once

#include "runtime/manager/page.h"
#include "runtime/manager/session.h"

/* About what an event takes beside its details. */
#define EVENT_OVERHEAD_BYTES 128

/* Consumes `details`, an object. `caller` is who asked, or NULL if nobody did. Past the session's
 * budget, it is only counted. */
MUST_CHECK int events_record(struct session *session, const struct caller *caller, const char *type,
			     json_t *details, struct error *err);

/* The same, for what has happened and cannot be refused. A failure goes to the manager's log. */
void events_note(struct session *session, const struct caller *caller, const char *type,
		 json_t *details);

/* Sets `key` of `details` to the start of `path`, and KEY_truncated if that is not all of it. */
MUST_CHECK int events_set_path(json_t *details, const char *key, const char *path,
			       struct error *err);

/* Returns a page of up to `limit`. `id` is from session_record_find(), which checks the caller. */
json_t *events_read(struct manager *manager, const char *id, int64_t after_seq, size_t limit,
		    struct error *err);

/* As events_record(), to the log of a tenant, for what concerns no one session. */
MUST_CHECK int events_record_for_tenant(struct manager *manager, const char *tenant,
					const struct caller *caller, const char *type,
					json_t *details, struct error *err);

json_t *events_read_for_tenant(struct manager *manager, const char *tenant, int64_t after_seq,
			       size_t limit, struct error *err);
