/* E2B's network options, which become a session's lists. Its template's list is the default. */
#pragma once

#include "runtime/api/call.h"

/* Starts zeroed. The lists are borrowed, and may be NULL. */
struct e2b_egress {
	json_t *allow, *deny;
	bool offline; /* only `allow` is open */
};

/* Each takes a struct e2b_egress: for `network`, and for `allow_internet_access`. */
field_reader e2b_field_network, e2b_field_internet;

bool e2b_egress_is_default(const struct e2b_egress *egress);

/* Replaces the session's lists, whole or not at all. In force after session_hosts_settle(). */
MUST_CHECK int e2b_egress_apply(const struct call *call, struct session *session,
				const struct e2b_egress *egress, struct error *err);

/* The reverse, from a session's record. */
json_t *e2b_egress_describe(const json_t *record);
