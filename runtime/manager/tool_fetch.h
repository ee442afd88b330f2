/* The tool that makes an HTTP request: session-fetch does, from the session's network. */
#pragma once

#include "netns/network.h"
#include "runtime/manager/session.h"

/* Tells the session's fetches why a connection was not made. */
void tool_fetch_note_network(struct session *session, const struct network_event *event);
