/* DNS over TCP: each message follows its 16-bit length, and a client may send many at once. */
#pragma once

#include "netns/gateway/session.h"

/* Takes `fd`. */
void dns_stream_start(struct session *session, int fd);
