/* One connection through the inspector, from the session's first byte to its end. */
#pragma once

#include <event2/event.h>

#include "netns/inspector/terms.h"

struct passage_options {
	struct event_base *base;
	size_t most; /* open at once */
	void (*report)(const struct terms *terms, enum inspector_message_type type,
		       const char *text);
};

/* Takes both sockets. The passage frees itself; if it cannot start, that is reported. */
void passage_start(const struct passage_options *options, const struct inspector_connection *order,
		   int client_fd, int server_fd);
