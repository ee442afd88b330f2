/*
 * Quotas bound a tenant's running sessions, but not those that have ended, whose settings and
 * labels can take megabytes each. Past an hourly budget, a tenant's long records lose their bulk.
 */
#pragma once

#include "runtime/manager/session.h"

/* Once the session's end is stored. On failure the record is unchanged. */
MUST_CHECK int session_abridge(const struct session *session, struct error *err);
