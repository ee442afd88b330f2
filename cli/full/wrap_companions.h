/* The processes that run beside a wrapped command, for --debug and --control-fd. */
#pragma once

#include <sys/types.h>

#include "cli/client/client.h"
#include "cli/full/wrap_hosts.h"

struct wrap_session {
	const struct client *client;
	const char *id;
	const struct wrap_hosts *hosts;
};

/* Prints each connection and refusal, and exits when the session has ended. Returns its pid. */
MUST_CHECK pid_t wrap_companions_report(const struct wrap_session *session, struct error *err);

/*
 * Applies the hosts of each line of settings on `fd`, until it is killed. If one cannot be put in
 * force it destroys the session. Returns its pid.
 */
MUST_CHECK pid_t wrap_companions_control(const struct wrap_session *session, int fd,
					 struct error *err);
