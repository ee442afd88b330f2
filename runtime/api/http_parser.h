/* One HTTP/1.1 request, read with llhttp from bytes that arrive in any pieces. It does no I/O. */
#pragma once

#include <llhttp.h>
#include <stdbool.h>

#include "runtime/base/json.h"

#define HTTP_MAX_HEAD ((size_t)32 * 1024)
#define HTTP_MAX_HEADERS 100

struct evbuffer;

struct http_head {
	const char *method;
	json_t *target;
	json_t *headers; /* names are in lower case; a repeated one's values are joined by ", " */
	uint64_t content_length; /* 0 if unknown */
	bool keep_alive;
	bool is_version_1_0;
};

enum http_progress {
	HTTP_IN_HEAD,
	HTTP_IN_BODY,
	HTTP_COMPLETE,
};

/* Starts zeroed. */
struct http_parser {
	llhttp_t llhttp;
	enum http_progress progress;
	struct http_head head;
	struct evbuffer *body;
	struct evbuffer *token; /* the target, name or value being read */
	json_t *name;           /* of the header whose value is being read */
	size_t head_size, header_count;
};

/* Readies it for a request, the first or the next. The body is added to `body`, unless NULL. */
MUST_CHECK int http_parser_reset(struct http_parser *parser, struct evbuffer *body,
				 struct error *err);
void http_parser_release(struct http_parser *parser);

/* Returns how many bytes belong to this request. */
MUST_CHECK ssize_t http_parser_feed(struct http_parser *parser, const char *data, size_t length,
				    struct error *err);

/* Returns -1. */
int http_parser_head_too_large(struct error *err);

/* Returns the header's value, or "". */
const char *http_header(const struct http_head *head, const char *name);

/* Whether the header's comma-separated list has `item`, whatever its case and parameters. */
bool http_header_has(const struct http_head *head, const char *name, const char *item);
