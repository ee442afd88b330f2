/* From the test to a session's server, and from the session to the test's mock. */
#include <netinet/in.h>
#include <string.h>

#include "cli/client/probe.h"
#include "cli/library/state.h"
#include "cli/library/tool.h"

static int start_forward(struct sessiond_session *session, int port, struct error *err)
{
	char number[16];
	const struct tool_call call = {
		.fixture = session->fixture->folder,
		.words = SESSIOND_WORDS("port", "-q", "--", session->id, number),
	};
	AUTO_FREE struct forward *forward = calloc(1, sizeof(*forward));

	if (!forward)
		return error_sys(err, "cannot forward a port");
	snprintf(number, sizeof(number), "%d", port);

	AUTO_FREE char *address = tool_start(&call, &forward->process, err);
	if (!address)
		return -1;
	forward->port = port;
	forward->local_port =
		strtol(strrchr(address, ':') ? strrchr(address, ':') + 1 : address, NULL, 10);
	SLIST_INSERT_HEAD(&session->forwards, forward, entry);
	return ((struct forward *)take_ptr(&forward))->local_port;
}

int sessiond_forward(struct sessiond_session *session, int port)
{
	struct forward *forward;
	struct error err;

	SLIST_FOREACH(forward, &session->forwards, entry)
	if (forward->port == port)
		return forward->local_port;

	int local_port = start_forward(session, port, &err);
	return local_port < 0 ? library_fail(&err) : local_port;
}

int sessiond_connect(struct sessiond_session *session, int port)
{
	int local_port = sessiond_forward(session, port);
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = htons(local_port),
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct error err;

	if (local_port < 0)
		return -1;

	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return take_fd(&fd);
	error_sys(&err, "cannot connect to the session's port %d", port);
	return library_fail(&err);
}

int sessiond_mock(struct sessiond_session *session, const char *host, int port)
{
	struct error err;

	return probe_mock(&session->fixture->client, session->id, host, port, &err) < 0
		       ? library_fail(&err)
		       : 0;
}
