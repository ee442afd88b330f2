/* Follows an HTTP/1 connection until it becomes another protocol, if it ever does. */
#pragma once

#include "netns/gateway/name_check_replies.h"
#include "netns/gateway/name_check_requests.h"

/* Zeroed but for `requests` and `waiting`, which is borrowed, it is at a connection's start. */
struct http_check {
	struct http_requests requests;
	struct http_replies replies;
	struct evbuffer *waiting; /* what came after an upgrade request, not yet read */
};

void http_check_client(struct http_check *check, const char *data, size_t length);
void http_check_server(struct http_check *check, const char *data, size_t length);
