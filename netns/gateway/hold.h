/*
 * Connections that wait for a person's decision. Nothing is read from them, resolved or dialled.
 * The manager hears once of each host and port, and keeps the time.
 */
#pragma once

#include "netns/gateway/destination.h"

#define HOLD_MAX_CONNECTIONS 256

/* For a destination that may be asked about. Takes `fd`. */
void hold_start(struct session *session, int fd, const struct destination *to);

void hold_decide(struct session *session, const struct gateway_target *decision);
