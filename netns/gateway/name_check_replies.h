/*
 * Follows a server's HTTP/1 replies, only to learn which request a 101 answers. Looking for its
 * status line would not do: a client can ask for a file that holds one.
 */
#pragma once

#include <llhttp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HTTP_REPLIES_MAX_AWAITED 1024

/* Zeroed, it is at the start of a connection. */
struct http_replies {
	uint64_t expected;
	uint64_t answered;
	bool switched; /* the last request was answered with 101 */
	bool lost;     /* the replies could not be followed, so none of them counts any more */
	bool in_data;  /* of a body or a chunk, of which the parser awaits `content_length` more */
	uint8_t bodiless[HTTP_REPLIES_MAX_AWAITED / 8]; /* a ring of bits, one for each request */
	llhttp_t parser;
};

/* Notes a request that goes to the server. */
void http_replies_expect(struct http_replies *replies, bool is_head);

void http_replies_feed(struct http_replies *replies, const char *data, size_t length);

/* How many of the next bytes cannot matter, and may be counted in place of being fed. */
uint64_t http_replies_skippable(const struct http_replies *replies);
void http_replies_skip(struct http_replies *replies, uint64_t length);
