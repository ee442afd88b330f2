/* Follows a client's HTTP/1 requests. It clears a head when it is whole, and a body as it comes. */
#pragma once

#include <event2/buffer.h>
#include <llhttp.h>

#include "netns/gateway/name_check_lines.h"

/* Zeroed but for `verdict` and `line`, which are borrowed, it is at the start of a connection. */
struct http_requests {
	struct name_verdict *verdict;
	struct evbuffer *line;
	enum request_part {
		PART_REQUEST_LINE,
		PART_HEADER,
		PART_DATA,
		PART_CHUNK_SIZE,
		PART_CHUNK_END,
		PART_TRAILER
	} part;
	uint64_t position;
	uint64_t data_left;    /* of the body or chunk */
	uint64_t heads;        /* cleared so far */
	struct http_head head; /* of the latest request */
	llhttp_t parser;
};

/* Takes bytes up to the end of the current line, chunk or body, and returns how many. */
size_t http_requests_take(struct http_requests *requests, const char *data, size_t length);
