/* Carries one TCP connection between a session and a host that it may reach. */
#pragma once

#include "netns/gateway/destination.h"

/* Checks the policy again, whatever the ruleset did. Takes `fd`. */
void relay_start(struct session *session, int fd, const struct destination *to);
