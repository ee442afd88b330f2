/* Lets a client repeat a create whose reply it missed, and get the same session. */
#pragma once

#include "runtime/manager/session.h"

#define IDEMPOTENCY_DIGEST_SIZE 65

/* What is stored. The request may hold secrets, so its digest is keyed, and the key is not kept. */
struct idempotency {
	char key_digest[IDEMPOTENCY_DIGEST_SIZE];
	char request_digest[IDEMPOTENCY_DIGEST_SIZE];
};

MUST_CHECK int idempotency_prepare(struct idempotency *out, const char *key, const json_t *request,
				   struct error *err);

/* Returns 1 with the earlier session's id, 0 if there is none, or a conflict if the request
 * differs. */
MUST_CHECK int idempotency_find(struct manager *manager, const struct caller *caller,
				const struct idempotency *idempotency, char id[IDENTIFIER_SIZE],
				struct error *err);
