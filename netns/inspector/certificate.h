/*
 * A session's certificate authority, and the certificates that it signs, all on P-256. The
 * authority follows from its key and the session's id alone, so nothing about it is stored.
 */
#pragma once

#include <openssl/types.h>
#include <stdint.h>

#include "runtime/base/error.h"
#include "runtime/policy/host_pattern.h"

struct authority_key {
	uint8_t bytes[32]; /* any random bytes */
};

/* Returns the authority's own certificate, as PEM text that the caller frees. */
char *certificate_of_authority(const struct authority_key *key, const char *session,
			       struct error *err);

/* Returns a server's certificate for `host`, a name or an address, or NULL. */
X509 *certificate_for_host(const struct authority_key *key, const char *session,
			   const struct host_pattern *host, EVP_PKEY *host_key);
