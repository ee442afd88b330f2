/*
 * One file of what nodes share, from its bytes: lists of tenants, tokens, images, secrets and
 * environments. It does no I/O. See docs/cluster.md.
 */
#pragma once

#include "runtime/base/json.h"

/* In the order in which they are applied. */
enum declared_kind {
	DECLARED_TENANT,
	DECLARED_TOKEN,
	DECLARED_IMAGE,
	DECLARED_SECRET,
	DECLARED_ENVIRONMENT,
	DECLARED_KIND_COUNT,
};

/* The key of its list, such as "tenants". */
const char *declaration_key(enum declared_kind kind);

/*
 * Returns a list of entries {kind, tenant, name, where, body}. `where` is for messages, and `body`
 * is the rest of the entry. A token's `sha256` is in lower case. No error quotes a secret's value.
 */
json_t *declaration_read(const char *file_name, const char *bytes, size_t length,
			 struct error *err);

/* Overwrites the secrets' values in a list of entries, and releases it. */
void declaration_release(json_t **entries);
