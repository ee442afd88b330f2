/*
 * Tells a client why its connection goes no further, in the words that clients show to people:
 * HTTP 403 or the TLS alert access_denied. Nothing here can dial.
 */
#pragma once

#include "netns/gateway/destination.h"
#include "netns/gateway/name_check.h"

/* For a connection that the ruleset has refused. Reports it, and answers. Takes `fd`. */
void responder_start(struct session *session, int fd, const struct destination *to);

/* The same, with a reason that the policy does not give. */
void responder_refuse(struct session *session, int fd, const struct destination *to,
		      const char *reason);

/*
 * Answers with `outcome`, a refusal or a failure that the caller has reported. `protocol` is what
 * the client has spoken so far. Where no answer would be understood it resets. Takes `fd`.
 */
void responder_answer(struct session *session, int fd, enum name_check_protocol protocol,
		      const struct network_event *outcome);

/* Closes with no answer, and without a reset overtaking what was written. Takes `fd`. */
void responder_see_off(struct session *session, int fd);
