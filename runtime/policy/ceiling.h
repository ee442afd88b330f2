/* What a tenant's sessions may ask for: the hosts that its operator permits, and no host path. */
#pragma once

#include "runtime/policy/environment.h"

/*
 * Reads {allow, deny}. Without `allow`, or with NULL, it allows `*`: every public host. Free it
 * with allowlist_free().
 */
struct allowlist *ceiling_parse(json_t *document, struct error *err);

/* {allow, deny}, which ceiling_parse() reads back. */
json_t *ceiling_describe(const struct allowlist *ceiling);

/*
 * Refuses, as ERROR_FORBIDDEN, a host mount or an allow entry that neither `ceiling` nor `trusted`
 * covers. `trusted` is the operator's environment that the session started from, or NULL.
 *
 * Then it adds to `environment` what must hold at each connection: their deny entries, and the
 * bound on later entries and special addresses.
 * Call it before the settings are described or given to the gateway.
 */
MUST_CHECK int ceiling_apply(struct environment *environment, const struct allowlist *ceiling,
			     const struct environment *trusted, struct error *err);
