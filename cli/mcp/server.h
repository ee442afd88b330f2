/* Serving MCP on standard input and output, with each tool call passed on to the manager. */
#pragma once

#include "cli/client/exchange.h"

struct server_options {
	const struct client *client;
	const char *session;
	struct exchange *hold; /* the stream that keeps the session alive, or NULL */
	unsigned tools;
};

/* Returns once input has ended and every call is answered, or nobody reads the output. */
MUST_CHECK int server_run(const struct server_options *options, struct error *err);
