/*
 * The lines of an HTTP/1 request, held to the one spelling that every server reads alike. Each
 * check takes a terminated line without its CRLF, returns whether it may pass, and refuses if not.
 */
#pragma once

#include "netns/gateway/name_check_verdict.h"

#define HTTP_MALFORMED "the HTTP request is malformed"

/* What a request's head has said so far. */
struct http_head {
	bool is_head; /* the method is HEAD */
	bool is_version_1_0;
	bool has_host;
	bool has_length; /* by Content-Length or Transfer-Encoding */
	bool upgrades;
	bool upgrade_hides_names; /* to a protocol with host names of its own, such as h2c */
};

bool http_is_token(char byte);

/* Starts `head` afresh. */
bool http_check_request_line(struct name_verdict *verdict, struct http_head *head,
			     const char *line);
bool http_check_header(struct name_verdict *verdict, struct http_head *head, const char *line);
bool http_check_chunk_size(struct name_verdict *verdict, const char *line);
bool http_check_trailer(struct name_verdict *verdict, const char *line);
