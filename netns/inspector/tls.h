/* The two TLS connections that stand in for one. */
#pragma once

#include <openssl/ssl.h>

#include "netns/inspector/terms.h"

/* Reads the trusted authorities from `trust_fd`, a PEM file. Call it before confinement. */
MUST_CHECK int tls_prepare(int trust_fd, struct error *err);

/* Ours to the session's client, with a certificate from the session's authority. */
SSL *tls_as_server(const struct terms *terms, const struct authority_key *key);

/* Ours to the real server. Its handshake succeeds only if the chain and the name verify. */
SSL *tls_as_client(const struct terms *terms);

/* Why the handshake that has just failed did, for people. */
const char *tls_failure(const SSL *tls);
