/*
 * Making the stored tenants, tokens, secrets and environments match the declared ones. A table
 * lists what the files own, so that what was made through the API is left alone.
 */
#pragma once

#include "runtime/manager/caller.h"
#include "runtime/manager/declaration.h"
#include "runtime/manager/manager.h"

/* Who the audit log says made such a change. */
#define CALLER_DECLARED                                                                            \
	((struct caller){                                                                          \
		.tenant = OPERATOR_TENANT, .authority = AUTHORITY_OPERATOR, .actor = "declared" })

/* All of `entries`, from declaration_read(), or on failure none. Images are only listed. */
MUST_CHECK int declared_store_apply(struct manager *manager, json_t *entries, struct error *err);

/* Whether the files own it. `name` is a token's id; a NULL `tenant` is any. */
MUST_CHECK int declared_store_has(struct manager *manager, enum declared_kind kind,
				  const char *tenant, const char *name, struct error *err);

/* Whether files that declared something have ever been applied here. */
bool declared_store_is_filled(struct manager *manager);

/* Whether the image `name` is still what a pull of `reference` stored. */
bool declared_store_has_pulled(struct manager *manager, const char *name, const char *reference);
MUST_CHECK int declared_store_note_pull(struct manager *manager, const char *name,
					const char *reference, const char *digest,
					struct error *err);
