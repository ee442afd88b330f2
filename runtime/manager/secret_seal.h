/*
 * A value as it is stored: "v1:", then in hexadecimal a 12-byte random nonce, the AES-256-GCM
 * ciphertext and its 16-byte tag. It opens only with the same key and the same `context`.
 */
#pragma once

#include "netns/inspector/protocol.h"
#include "runtime/manager/secret_key.h"

/* Returns text that the caller frees. `value` has 1 to SECRET_MAX_VALUE bytes. */
char *secret_seal(const struct secret_key *key, const char *context, const char *value,
		  size_t length, struct error *err);

/* On failure `out` holds nothing of the value. */
MUST_CHECK int secret_unseal(const struct secret_key *key, const char *context, const char *sealed,
			     char out[SECRET_MAX_VALUE + 1], struct error *err);
