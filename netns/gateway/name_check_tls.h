/* Follows a TLS handshake until no ClientHello can come in the clear. */
#pragma once

#include <event2/buffer.h>

#include "netns/gateway/name_check_records.h"
#include "netns/gateway/name_check_verdict.h"

/* Zeroed but for `verdict` and `held`, which are borrowed, it is at the start of a connection. */
struct tls_check {
	struct name_verdict *verdict;
	struct evbuffer *held;
	enum tls_phase {
		TLS_FIRST_HELLO,
		TLS_AWAITING_SERVER,
		TLS_SECOND_HELLO
	} phase;
	struct tls_records client;
	struct tls_records server;
};

void tls_check_client(struct tls_check *check, const char *data, size_t length);
void tls_check_server(struct tls_check *check, const char *data, size_t length);
