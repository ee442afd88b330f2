/* What a test asks of a session: whether its server is up, and what it was refused. */
#pragma once

#include <stdint.h>

#include "cli/client/client.h"

struct awaited_port {
	const char *session;
	int port;
	const char *exec; /* optional: the background command that should open it */
	int64_t timeout_ms;
};

/* Fails at once, with the end of its output, if the command fails. A daemon may exit with 0. */
MUST_CHECK int probe_await_port(const struct client *client, const struct awaited_port *awaited,
				struct error *err);

/* The session's net.refused and exec.refused events, up to this moment. */
json_t *probe_refusals(const struct client *client, const char *session, struct error *err);

/* One of those as a line of text, with no newline. The caller frees it. */
char *probe_describe_refusal(const json_t *event);

/* Leads `host` to `port` on our loopback, and so refuses a manager that is elsewhere. */
MUST_CHECK int probe_mock(const struct client *client, const char *session, const char *host,
			  int port, struct error *err);
