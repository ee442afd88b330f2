/*
 * What the manager and session-front say to each other. The front asks questions of one fixed size,
 * and the manager answers each in turn. Nothing else of a peer's reaches the manager until an
 * answer brings a socket for it.
 */
#pragma once

#include <stdint.h>

#include "runtime/base/error.h"

#define FRONT_PROTOCOL_VERSION 2
#define FRONT_DIGEST_SIZE 32

/* The front's descriptors as it starts. */
#define FRONT_CONTROL_FD 3
#define FRONT_LISTENER_FD 4

/* The answers to this many fit in the socket, so the manager never has to wait or queue. */
#define FRONT_MAX_QUESTIONS 32

enum front_message_type {
	/* From the manager. */
	FRONT_START = 1, /* front_settings; with TLS, the certificate and key as descriptors */
	FRONT_RELOAD,    /* a new certificate and key, as descriptors */
	FRONT_YES,       /* front_answer; to FRONT_ADMIT, with a socket for one request */
	FRONT_NO,        /* front_answer */

	/* From the front. */
	FRONT_READY, /* front_question, zeroed: it is confined */
	FRONT_ADMIT, /* front_question: may this token's holder send a request? */
	FRONT_PING,  /* front_question: is the manager alive? */
};

struct front_settings {
	uint32_t id; /* its user and group */
	uint32_t max_connections;
	int64_t timeout_ms;
	uint64_t is_local; /* it serves `sessionctl console`; this wide to leave no padding */
};

struct front_question {
	uint64_t serial;
	uint8_t digest[FRONT_DIGEST_SIZE]; /* the token's SHA-256 */
};

struct front_answer {
	uint64_t serial;
	struct error refusal;
};
