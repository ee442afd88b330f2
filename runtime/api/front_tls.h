/*
 * The server's certificate and key. The manager copies the operator's files into sealed memory and
 * checks them there, so a front that starts later gets a pair that is known to work.
 */
#pragma once

#include <openssl/types.h>

#include "runtime/base/error.h"

enum {
	TLS_CERTIFICATE,
	TLS_KEY,
	TLS_FILE_COUNT,
};

/* Replaces `fds`, each open or -1, if the files make a usable pair. */
MUST_CHECK int front_tls_load(const char *certificate_path, const char *key_path,
			      int fds[TLS_FILE_COUNT], struct error *err);

/* A server for TLS 1.2 and later. The descriptors stay the caller's. */
SSL_CTX *front_tls_context(const int fds[TLS_FILE_COUNT], struct error *err);
