/* The manager's side of the front's questions. It trusts the front no more than any peer. */
#pragma once

#include "runtime/api/http_server.h"
#include "runtime/manager/manager.h"

/* Decides who is admitted, in place of the stored tokens. */
struct front_gate {
	/* Returns the socket for one request. `digest` is the SHA-256 of what the peer showed. */
	int (*admit)(void *context, const uint8_t *digest, struct error *err);
	void *context;
};

/* Answers one question from `fd`, if one waits. On failure the front must be replaced. */
MUST_CHECK int front_questions_answer(int fd, struct manager *manager, struct http_server *server,
				      const struct front_gate *gate, struct error *err);
